// Package redact owns the rules that take secrets out of events, and applying them.
//
// rules.go and presets.go say what to look for, paths.go and alias.go match field paths,
// sieve.go and text.go match within strings, and event.go makes the edits.
package redact

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Every event of a project pays for its rules, so they are bounded.
const (
	maxFields, maxFieldBytes     = 64, 128
	maxPatterns, maxPatternBytes = 32, 1024
)

// Rules are what an operator asks for, in the form that the API and the store use.
type Rules struct {
	Fields   []string  `json:"fields"`
	Patterns []Pattern `json:"patterns"`
	Presets  []string  `json:"presets"`
}

// Pattern is a regular expression. If it has a group named secret, only that is replaced.
type Pattern struct {
	Name  string `json:"name"`
	Regex string `json:"regex"`
}

// Empty reports whether the rules ask for nothing.
func (r Rules) Empty() bool { return len(r.Fields)+len(r.Patterns)+len(r.Presets) == 0 }

// Redactor applies rules. It is safe for concurrent use.
type Redactor struct {
	paths    paths
	patterns []*pattern
	sieve    *sieve
}

var patternName = regexp.MustCompile(`^[\w.-]{1,64}$`)

// Compile checks rules. Its error names the one at fault.
func Compile(rules Rules) (*Redactor, error) {
	if len(rules.Fields) > maxFields || len(rules.Patterns) > maxPatterns {
		return nil, fmt.Errorf("there may be at most %d fields and %d patterns", maxFields, maxPatterns)
	}
	r := &Redactor{}
	var fields []field
	for i, path := range rules.Fields {
		if err := checkPath(path); err != nil {
			return nil, fmt.Errorf("fields[%d] %w", i, err)
		}
		fields = append(fields, field{rule: path, path: path})
	}
	for i, p := range rules.Patterns {
		expression, err := regexp.Compile(p.Regex)
		switch {
		case !patternName.MatchString(p.Name):
			return nil, fmt.Errorf("patterns[%d] needs a name of 1 to 64 letters, digits and _.-", i)
		case len(p.Regex) > maxPatternBytes:
			return nil, fmt.Errorf("patterns[%d] is longer than %d bytes", i, maxPatternBytes)
		case err != nil:
			return nil, fmt.Errorf("patterns[%d] is not in RE2 syntax: %w", i, err)
		case expression.MatchString(""):
			return nil, fmt.Errorf("patterns[%d] matches the empty text", i)
		}
		var hints []string
		if prefix, _ := expression.LiteralPrefix(); prefix != "" {
			hints = []string{prefix}
		}
		r.patterns = append(r.patterns, newPattern(p.Name, expression, hints))
	}

	names := slices.Sorted(maps.Keys(presets))
	for i, name := range rules.Presets {
		if name != allPresets && !slices.Contains(names, name) {
			return nil, fmt.Errorf("presets[%d] must be %s, which is all of these, or one of %s", i, allPresets, strings.Join(names, ", "))
		}
	}
	for _, name := range names {
		if p := presets[name]; slices.Contains(rules.Presets, name) || slices.Contains(rules.Presets, allPresets) {
			for _, path := range p.fields {
				fields = append(fields, field{rule: name, path: path})
			}
			if p.regex != "" {
				r.patterns = append(r.patterns, newPattern(name, regexp.MustCompile(p.regex), p.hints))
			}
		}
	}
	r.paths, r.sieve = newPaths(fields), newSieve(r.patterns)
	return r, nil
}
