package run

import (
	"cmp"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

func startKind(e *facts.Event) string {
	switch {
	case !isNative(e):
	case e.Type == aep.TaskCreated:
		return facts.KindTask
	case e.Type == aep.ToolCalled:
		return facts.KindTool
	case e.Type == aep.HandoffStarted:
		return facts.KindHandoff
	}
	return ""
}

func endKind(e *facts.Event) string {
	switch {
	case !isNative(e):
	case e.EndsTask():
		return facts.KindTask
	case e.Type == aep.ToolResult:
		return facts.KindTool
	case e.Type == aep.HandoffCompleted:
		return facts.KindHandoff
	}
	return ""
}

// refuses reports whether an event ends a call by an error or a block, if the call has no other end.
func refuses(e *facts.Event) bool {
	return isNative(e) && (e.Type == aep.ErrorRaised || e.Type == aep.PolicyBlocked)
}

// findSteps gives each end its start, by the surest sign first.
func (r *Run) findSteps() {
	if r.anyNative() {
		r.pairByCallID()
		r.pairByCause()
		r.pairByOrder()
		r.pairRefusals()
	}
	for i := range r.Entries {
		r.describe(i)
	}
}

// pair lets a later end replace an earlier one.
func (r *Run) pair(start, end int) { r.Entries[end].Head, r.Entries[start].End = start, end }

func (r *Run) unpaired(i int) bool { return r.Entries[i].Head == i && r.Entries[i].End == None }

// openSteps holds starts by some key, each key's in order.
type openSteps[K comparable] map[K][]int

func (open *openSteps[K]) add(key K, start int) {
	if *open == nil {
		*open = openSteps[K]{}
	}
	(*open)[key] = append((*open)[key], start)
}

// newest returns the last start under a key that has no end yet.
func (open openSteps[K]) newest(r *Run, key K) int {
	starts := open[key]
	for len(starts) > 0 && !r.unpaired(starts[len(starts)-1]) {
		starts = starts[:len(starts)-1]
		open[key] = starts
	}
	if len(starts) == 0 {
		return None
	}
	return starts[len(starts)-1]
}

// eachInstant calls visit for runs of entries with the same time. Many senders give only
// whole seconds, and events may arrive in any order, so an end can come before its start there.
func (r *Run) eachInstant(visit func(from, to int)) {
	for from, to := 0, 0; from < len(r.Entries); from = to {
		for to < len(r.Entries) && r.Entries[to].Event.Time.Equal(r.Entries[from].Event.Time) {
			to++
		}
		visit(from, to)
	}
}

// pairInOrder offers each entry to note and then to match. Those of an instant that
// found no start are offered again once all of that instant's starts are noted.
func (r *Run) pairInOrder(note, match func(i int)) {
	r.eachInstant(func(from, to int) {
		for i := from; i < to; i++ {
			if r.unpaired(i) {
				note(i)
				match(i)
			}
		}
		for i := from; i < to-1; i++ {
			if r.unpaired(i) {
				match(i)
			}
		}
	})
}

// pairByCallID takes the newest start, since some senders number their calls anew in each turn.
func (r *Run) pairByCallID() {
	type call struct{ session, kind, id string }
	var open openSteps[call]
	r.pairInOrder(func(i int) {
		if e := r.Entries[i].Event; e.CallID != "" && startKind(e) != "" {
			open.add(call{e.Session, startKind(e), e.CallID}, i)
		}
	}, func(i int) {
		if e := r.Entries[i].Event; e.CallID != "" && endKind(e) != "" {
			if start := open.newest(r, call{e.Session, endKind(e), e.CallID}); start != None {
				r.pair(start, i)
			}
		}
	})
}

// pairByCause leaves out an end that names another step than its cause does. With
// calls side by side, a sender that chains its events gives such causes.
func (r *Run) pairByCause() {
	for i := range r.Entries {
		entry := &r.Entries[i]
		kind := endKind(entry.Event)
		if kind == "" || entry.Head != i || entry.Cause == None {
			continue
		}
		start := &r.Entries[entry.Cause]
		takenByCallID := start.End != None && start.Event.CallID != "" && entry.Event.CallID != start.Event.CallID
		if kind == startKind(start.Event) && mayEnd(start.Event, entry.Event, kind) && !takenByCallID {
			r.pair(entry.Cause, i)
		}
	}
}

// pairByOrder serves senders that give no causes, or make each event the cause of the next. An end
// takes its session's newest open start of the same kind and name, or failing that of the same kind.
func (r *Run) pairByOrder() {
	type key struct {
		session, kind, name string
		named               bool
	}
	keys := func(e *facts.Event, kind string) [2]key {
		return [2]key{{e.Session, kind, nameOf(e, kind), true}, {e.Session, kind, "", false}}
	}
	var open openSteps[key]
	r.pairInOrder(func(i int) {
		if e := r.Entries[i].Event; startKind(e) != "" {
			for _, k := range keys(e, startKind(e)) {
				open.add(k, i)
			}
		}
	}, func(i int) {
		e := r.Entries[i].Event
		kind := endKind(e)
		if kind == "" {
			return
		}
		for _, k := range keys(e, kind) {
			if start := open.newest(r, k); start != None && mayEnd(r.Entries[start].Event, e, kind) {
				r.pair(start, i)
				return
			}
		}
	})
}

// mayEnd is false if the two name different calls, tools or agents. A task's end often has words of its own.
func mayEnd(start, end *facts.Event, kind string) bool {
	agree := func(a, b string) bool { return a == b || a == "" || b == "" }
	return agree(start.CallID, end.CallID) && (kind == facts.KindTask || agree(nameOf(start, kind), nameOf(end, kind)))
}

// pairRefusals takes an error or a block as the end of the call that it is about: the one with
// its call_id, or its cause, or the newest of the tool that it names.
func (r *Run) pairRefusals() {
	type key struct{ session, callID, tool string }
	var open openSteps[key]
	isCall := func(i int) bool {
		kind := startKind(r.Entries[i].Event)
		return kind != "" && kind != facts.KindTask && r.unpaired(i)
	}
	r.pairInOrder(func(i int) {
		if e := r.Entries[i].Event; isCall(i) {
			open.add(key{e.Session, e.CallID, ""}, i)
			open.add(key{e.Session, "", e.Tool}, i)
		}
	}, func(i int) {
		e, cause := r.Entries[i].Event, r.Entries[i].Cause
		if !refuses(e) {
			return
		}
		start := None
		if e.CallID != "" {
			start = open.newest(r, key{e.Session, e.CallID, ""})
		}
		if start == None && cause != None && isCall(cause) && mayEnd(r.Entries[cause].Event, e, facts.KindTool) {
			start = cause
		}
		if start == None && e.CallID == "" && e.Tool != "" {
			start = open.newest(r, key{e.Session, "", e.Tool})
		}
		if start != None {
			r.pair(start, i)
		}
	})
}

func nameOf(e *facts.Event, kind string) string {
	switch {
	case kind == facts.KindTool:
		return e.Tool
	case kind == facts.KindHandoff:
		return e.ToAgent
	case kind == facts.KindAgent:
		return e.Agent
	case kind == facts.KindModel:
		return e.Model
	case e.Task == "" && e.Workload != nil:
		return e.Workload.Node.Name
	}
	return e.Task
}

// describe gives an entry its times, and a head its kind and name.
func (r *Run) describe(i int) {
	s := &r.Entries[i]
	e := s.Event
	s.From, s.To = e.Time.UnixMicro(), e.Time.UnixMicro()
	switch {
	case s.Head != i:
		return
	case e.Span:
		s.Kind, s.From = cmp.Or(e.Kind, facts.KindOther), e.Start().UnixMicro()
		// A span that looks unfinished within one that has ended only took no time.
		if !e.Unfinished || s.Cause != None && !r.Entries[s.Cause].Event.Unfinished {
			s.End = i
		}
	case endKind(e) != "":
		s.Kind, s.End, s.From = endKind(e), i, e.Start().UnixMicro()
	case startKind(e) != "":
		s.Kind = startKind(e)
	default:
		return
	}
	end := cmp.Or(r.Ending(i), e)
	s.To = max(s.From, end.Time.UnixMicro())
	if s.Kind == facts.KindTool && !e.Span && (isModelCall(e) || isModelCall(end)) {
		s.Kind = facts.KindModel
		s.Name = cmp.Or(end.Model, e.Model, e.Tool, end.Tool, e.Subject)
		return
	}
	s.Name = cmp.Or(nameOf(e, s.Kind), nameOf(end, s.Kind), e.Subject)
}

func isModelCall(e *facts.Event) bool { return e.Kind == facts.KindModel || e.Model != "" }
