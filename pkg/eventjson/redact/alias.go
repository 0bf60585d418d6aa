package redact

import (
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep/jsonscan"
)

// Alias says that a field of an event has what other events have under other paths.
type Alias struct {
	// Path is the field's names, from the top of the event.
	Path []string
	// Like are the other paths, as names joined by dots.
	Like []string
}

// enterAliases moves state on as if the field being read were also at the paths
// that it is like. It returns the rule of a path that one of them completes, or "".
func (p *pass) enterAliases(state []uint64) string {
	for _, alias := range p.aliases {
		if !slices.EqualFunc(alias.Path, p.names, func(a string, b []byte) bool { return a == string(b) }) {
			continue
		}
		for _, path := range alias.Like {
			p.aliasState = append(p.aliasState[:0], p.paths.starts...)
			if rule := p.paths.enter(p.aliasState, []byte(path)); rule != "" {
				return rule
			}
			for i, word := range p.aliasState {
				state[i] |= word
			}
		}
	}
	return ""
}

// memberRule returns the rule of a pattern that matches from a member's name on into
// its value, or "". Such a pattern was written for JSON that is held in a string.
// The name starts at an offset, and the value follows colon.
func (p *pass) memberRule(start, colon int) string {
	if c := p.event[colon+1]; p.active == 0 || c == '{' || c == '[' {
		return ""
	}
	name, value := p.event[start:colon], p.event[colon+1:jsonscan.SkipValue(p.event, colon+1)]
	// JavaScript writes no space there, and Python one.
	for _, between := range []string{":", ": "} {
		p.member = append(append(append(p.member[:0], name...), between...), value...)
		valueStart, candidates := len(name)+len(between), p.active&p.sieve.candidates(p.member)
		for i, pattern := range p.patterns {
			if candidates&(1<<i) == 0 || !pattern.mayMatch(p.member) {
				continue
			}
			for _, at := range pattern.expression.FindAllIndex(p.member, -1) {
				if at[0] < len(name) && at[1] > valueStart {
					return pattern.rule
				}
			}
		}
	}
	return ""
}
