package run

import (
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

// countUsage decides whose tokens count, and which model calls are second reports of one.
func (r *Run) countUsage() {
	// A span's usage is taken to be the sum of that within it. But a model call
	// does not sum those made by the tools and agents that it runs.
	type inside struct {
		usage, ownUsage bool
		// ownCalls counts the model calls within that no tool or agent made, and call is one of them.
		ownCalls, call int
	}
	insides := make([]inside, len(r.Entries))
	for _, i := range slices.Backward(r.Downward) {
		entry, in := &r.Entries[i], insides[i]
		reports := entry.Event.Usage != nil
		if !entry.Event.Span || entry.Head != i {
			entry.Counted = reports && isNative(entry.Event)
			continue
		}
		entry.Counted = reports && (!in.usage || entry.Kind == facts.KindModel && !in.ownUsage)
		if entry.Kind == facts.KindModel {
			r.preferFuller(i, in.call, in.ownCalls)
			in.call = r.mergeNestedCall(i, in.call, in.ownCalls)
			in.ownCalls = max(in.ownCalls, 1)
		}
		if entry.Within == None {
			continue
		}
		outer := &insides[entry.Within]
		outer.usage = outer.usage || reports || in.usage
		if entry.Kind != facts.KindTool && entry.Kind != facts.KindAgent {
			outer.ownUsage = outer.ownUsage || reports || in.ownUsage
			if in.ownCalls > 0 {
				outer.ownCalls, outer.call = outer.ownCalls+in.ownCalls, in.call
			}
		}
	}
	r.mergeTwinCalls()
}

// preferFuller counts the outer of two reports of a call if it has the same tokens, and says more of them.
func (r *Run) preferFuller(outer, inner, inners int) {
	if inners != 1 || !r.Entries[inner].Counted || r.Entries[outer].Event.Usage == nil {
		return
	}
	a, b := r.Entries[outer].Event.Usage, r.Entries[inner].Event.Usage
	parts := func(l *usage.Line) int64 { return l.CacheRead + l.CacheWrite + l.CacheWrite1h + l.Reasoning }
	if a.Output == b.Output && a.Input >= b.Input && parts(a) >= parts(b) && (parts(a) > parts(b) || a.HasCost && !b.HasCost) {
		r.Entries[outer].Counted, r.Entries[inner].Counted = true, false
	}
}

// mergeNestedCall leaves one step of a model call with others directly within it, and returns that.
// The outer one is the step only if it alone has the tokens.
func (r *Run) mergeNestedCall(outer, inner, inners int) int {
	switch {
	case inners == 0:
		return outer
	case !r.Entries[outer].Counted && inners > 1: // a batch, or a call with its attempts
		r.Entries[outer].Kind, r.Entries[outer].Name = facts.KindChain, r.Entries[outer].Event.Subject
		return inner
	case !r.Entries[outer].Counted:
		r.Entries[outer].Repeat = true
		return inner
	case inners == 1:
		r.Entries[inner].Repeat = true
	}
	return outer
}

// mergeTwinCalls finds the calls that two instrumentations report side by side. They
// must overlap as well as share a response id, since caches and test servers repeat ids.
func (r *Run) mergeTwinCalls() {
	var last map[string]int
	for i := range r.Entries {
		entry := &r.Entries[i]
		id := entry.Event.ResponseID
		if id == "" || !entry.Event.Span || entry.Kind != facts.KindModel || entry.Repeat {
			continue
		}
		if last == nil {
			last = map[string]int{}
		}
		twin, seen := last[id]
		if !seen || entry.From >= r.Entries[twin].To {
			last[id] = i
			continue
		}
		repeat := entry
		if entry.Counted && !r.Entries[twin].Counted {
			repeat, last[id] = &r.Entries[twin], i
		}
		repeat.Repeat, repeat.Counted = true, false
	}
}
