package run

import (
	"cmp"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

// adopt mends the nesting of spans that their senders put beside what they belong in.
func (r *Run) adopt(within []int) {
	r.adoptCalls(within)
	r.adoptByCallID(within)
	r.adoptTwins(within)
}

// adoptByCallID puts the log records of a tool call within its step. Coding agents tie them to no span, or to the one above.
func (r *Run) adoptByCallID(within []int) {
	isRecord := func(entry Entry) bool {
		e := entry.Event
		return e.CallID != "" && (e.Log || e.Logged && e.Part)
	}
	if !slices.ContainsFunc(r.Entries, isRecord) {
		return
	}
	calls := map[string]int{}
	for i := range r.Entries {
		entry := &r.Entries[i]
		if e := entry.Event; e.Span && !e.Part && e.CallID != "" && (entry.Kind == facts.KindTool || entry.Kind == facts.KindAgent) {
			calls[e.CallID] = i
		}
	}
	for i, entry := range r.Entries {
		if call, found := calls[entry.Event.CallID]; found && isRecord(entry) {
			within[i] = call
		}
	}
}

// adoptTwins puts a span within a sibling that reports the same work through another instrumentation. That
// one began before it, ended after it and holds nothing, so it is among the next few to end.
func (r *Run) adoptTwins(within []int) {
	const reach = 8
	var holds []bool
	for i := range r.Entries {
		inner := &r.Entries[i]
		if !inner.Event.Span || within[i] == None || inner.Kind != facts.KindModel && inner.Kind != facts.KindAgent && inner.Kind != facts.KindChain {
			continue
		}
		for o := i + 1; o < min(i+1+reach, len(r.Entries)); o++ {
			if outer := &r.Entries[o]; within[o] != within[i] || outer.From > inner.From || !areTwins(outer, inner) {
				continue
			}
			if holds == nil {
				holds = r.holdSpans(within)
			}
			if !holds[o] {
				within[i], holds[o] = o, true
				break
			}
		}
	}
}

func (r *Run) holdSpans(within []int) []bool {
	holds := make([]bool, len(within))
	for i, outer := range within {
		if outer != None && r.Entries[i].Kind != "" {
			holds[outer] = true
		}
	}
	return holds
}

// areTwins asks for different span names, which tells two reports of one call from two calls side by side.
func areTwins(outer, inner *Entry) bool {
	a, b := outer.Event, inner.Event
	switch {
	case !a.Span || a.Subject == b.Subject:
		return false
	case outer.Kind == facts.KindAgent:
		return inner.Kind != facts.KindModel && outer.Name == inner.Name
	case outer.Kind != facts.KindModel || inner.Kind != facts.KindModel:
		return false
	case a.ResponseID != "" && b.ResponseID != "":
		return a.ResponseID == b.ResponseID
	case a.Failed && b.Failed: // which have no response
		return a.Model == b.Model || a.Model == "" || b.Model == ""
	}
	return a.Usage != nil && b.Usage != nil && a.Usage.Output > 0 && a.Usage.Input == b.Usage.Input && a.Usage.Output == b.Usage.Output
}

// adoptCalls puts a model call that names a workload's node within that node's
// span. Codon's LangGraph adapter gives both the same tokens, but does not nest them.
func (r *Run) adoptCalls(within []int) {
	type node struct{ run, id string }
	var activations openSteps[node]
	for i := range r.Entries {
		if e := r.Entries[i].Event; e.Span && IsActivation(e) && e.Workload.Node.ID != "" {
			activations.add(node{e.Workload.RunID, e.Workload.Node.ID}, i)
		}
	}
	for i := range r.Entries {
		call := &r.Entries[i]
		w := call.Event.Workload
		if !call.Event.Span || call.Kind != facts.KindModel || w == nil || within[i] != None && r.Entries[within[i]].Event.Workload != nil {
			continue
		}
		// The first activation to end after the call is the one that it was part of.
		places := activations[node{w.RunID, w.Node.ID}]
		first, _ := slices.BinarySearchFunc(places, call.To, func(place int, end int64) int { return cmp.Compare(r.Entries[place].To, end) })
		if first < len(places) && r.Entries[places[first]].From <= call.To {
			within[i] = places[first]
		}
	}
}
