package redact

import (
	"bytes"
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
)

type pattern struct {
	rule       string
	expression *regexp.Regexp
	group      int
	// Text with none of hints is spared the expression, unless there are none.
	hints [][]byte
	// plainHints says that only a \u escape could hide a hint in JSON.
	plainHints bool
}

func newPattern(rule string, expression *regexp.Regexp, hints []string) *pattern {
	p := &pattern{rule: rule, expression: expression, group: max(expression.SubexpIndex("secret"), 0)}
	p.plainHints = !strings.ContainsAny(strings.Join(hints, ""), "\"\\/\b\f\n\r\t")
	for _, hint := range hints {
		p.hints = append(p.hints, []byte(hint))
	}
	return p
}

func (p *pattern) mayMatch(text []byte) bool {
	return p.hints == nil || slices.ContainsFunc(p.hints, func(hint []byte) bool { return bytes.Contains(text, hint) })
}

// match is a range of text that a rule takes.
type match struct {
	start, end int
	rule       string
}

// find returns the matches of a set of patterns, in order. Each pattern sees the text as it was sent, and those that overlap are joined.
func (r *Redactor) find(among uint64, text []byte) []match {
	var found []match
	among &= r.sieve.candidates(text)
	for i, p := range r.patterns {
		if among&(1<<i) == 0 || !p.mayMatch(text) {
			continue
		}
		for _, at := range p.expression.FindAllSubmatchIndex(text, -1) {
			m := match{at[2*p.group], at[2*p.group+1], p.rule}
			if m.start < 0 { // an alternative without the group
				m.start, m.end = at[0], at[1]
			}
			if m.start < m.end && string(text[m.start:m.end]) != Mask {
				found = append(found, m)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b match) int { return cmp.Compare(a.start, b.start) })
	joined := found[:0]
	for _, m := range found {
		if last := len(joined) - 1; last >= 0 && m.start < joined[last].end {
			joined[last].end = max(joined[last].end, m.end)
		} else {
			joined = append(joined, m)
		}
	}
	return joined
}

// Text applies the patterns to text that is not JSON.
func (r *Redactor) Text(text string) string {
	var out strings.Builder
	kept := 0
	for _, m := range r.find(math.MaxUint64, []byte(text)) {
		out.WriteString(text[kept:m.start] + Mask)
		kept = m.end
	}
	return out.String() + text[kept:]
}

// decode returns the text between a JSON string's quotes, without copying if it has no escapes.
func decode(raw []byte) []byte {
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw
	}
	return scan.AppendUnescaped(nil, raw)
}

// locate moves matches from their places in decode(raw) to those in raw.
func locate(matches []match, raw []byte) {
	at, decoded := 0, 0
	seek := func(to int) int {
		for decoded < to {
			if raw[at] != '\\' {
				at, decoded = at+1, decoded+1
				continue
			}
			r, size := scan.Escape(raw[at:])
			at, decoded = at+size, decoded+utf8.RuneLen(r)
		}
		return at
	}
	for i, m := range matches {
		matches[i].start, matches[i].end = seek(m.start), seek(m.end)
	}
}

var unicodeEscape = []byte(`\u`)
