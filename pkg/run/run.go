// Package run owns what events mean. It reads the events of one run into steps,
// failures, agents, usage and a status, and everything that shows any of those shows this reading.
//
// Read is a pure function of the set of events. It goes through steps.go, nesting.go, adopt.go, amend.go,
// agents.go, usage.go, failures.go and status.go in that order; summary.go sums it up.
// Senders choose the causes, so there may be cycles and very long chains: nothing here recurses.
package run

import (
	"cmp"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/tree"
)

// None stands in an Entry for no event.
const None = tree.None

// Run is the reading of a set of events. It names an event by its place in Entries.
type Run struct {
	// Entries are in order of time. Ties go by arrival, and among spans by id.
	Entries []Entry
	// Downward lists the entries depth first, each before those within it.
	Downward []int
	// Failures has the failures and the policy blocks, in order of their origins.
	Failures []Failure
	// Cause is the failure or block that the run has not got over, or nil.
	Cause *Failure
	Outcome

	// sent has each entry's event as it was given.
	sent []*facts.Event
}

// Entry is an event with its part in the run. A step is kept at the entry of its first event, its head.
type Entry struct {
	// Event is a copy if the events around it add to what it says, such as its model.
	Event *facts.Event
	// Cause is the event that this one names as its cause. There may be cycles.
	Cause int
	// Head is the head of the step that this event ends, and otherwise its own place.
	Head int
	// Within is the step that it happened in. There are no cycles.
	Within int
	Depth  int
	// Agent is the span of the agent that it is part of. An agent's span is part of itself.
	Agent int
	// Failure is the place in Run.Failures of the one that this step or event is part of.
	Failure int

	// Kind is "" unless the entry is a head.
	Kind, Name string
	// End is the event that ends the step, which for a span is itself.
	End int
	// From and To are in Unix microseconds. They are set for every entry.
	From, To int64

	// Repeat says that the step is a second report of a model call, and so no step to show or count.
	Repeat bool
	// Counted says that the event's usage counts: it does not only repeat or sum that of others.
	Counted bool
	// OnCycle says that the span was given as its own ancestor.
	OnCycle bool

	// speaker is the native event whose source is the agent of this one.
	speaker int
	// holdsWork says that there is a model call, a tool or an agent within it.
	holdsWork bool
}

// IsStep reports whether the entry is the head of a step.
func (e *Entry) IsStep() bool { return e.Kind != "" && !e.Repeat }

// Open reports whether the entry is a step that has not ended.
func (e *Entry) Open() bool { return e.Kind != "" && e.End == None }

// Read takes at least one event. It changes neither the slice nor the events.
func Read(events []*facts.Event) *Run {
	r := &Run{Entries: make([]Entry, len(events))}
	sorted := slices.Clone(events)
	slices.SortFunc(sorted, compareEvents)
	for i, e := range sorted {
		r.Entries[i] = Entry{Event: e, Head: i, End: None, Failure: None}
	}
	r.sent = sorted
	r.findCauses()
	r.findSteps()
	r.nest()
	r.amendAll()
	r.findAgents()
	r.findTransfers()
	r.countUsage()
	r.findFailures()
	r.decide()
	return r
}

func compareEvents(a, b *facts.Event) int {
	if order := a.Time.Compare(b.Time); order != 0 {
		return order
	}
	if order := cmp.Compare(tieClass(a), tieClass(b)); order != 0 {
		return order
	}
	if a.Span && !a.Logged {
		return cmp.Compare(a.ID, b.ID)
	}
	return cmp.Compare(a.Seq, b.Seq)
}

// tieClass puts first what goes by arrival. Log records do, as the messages of one prompt may share a millisecond.
func tieClass(e *facts.Event) int {
	switch {
	case isNative(e):
		return 0
	case e.Log || e.Logged:
		return 1
	}
	return 2
}

func isNative(e *facts.Event) bool { return !e.Span && !e.Log }

func (r *Run) anyNative() bool { return slices.ContainsFunc(r.sent, isNative) }

// findCauses also lets an unfinished span stand for the finished one until that arrives.
func (r *Run) findCauses() {
	places := make(map[string]int, len(r.Entries))
	for i := range r.Entries {
		places[r.Entries[i].Event.ID] = i
	}
	for i := range r.Entries {
		entry := &r.Entries[i]
		if entry.Event.SpanID == "" {
			continue
		}
		if finished, arrived := places[entry.Event.SpanID]; arrived && entry.Event.Unfinished {
			entry.Head = finished
		} else {
			places[entry.Event.SpanID] = i
		}
	}
	for i := range r.Entries {
		entry := &r.Entries[i]
		cause, arrived := places[entry.Event.Cause]
		if !arrived || entry.Event.Cause == "" {
			cause = None
		}
		entry.Cause = cause
	}
}

// Sent returns an entry's event as it was given, without what the events around it add.
func (r *Run) Sent(i int) *facts.Event { return r.sent[i] }

// Ending returns the event that says how a step went, or for any other entry its own. It is nil for an open step.
func (r *Run) Ending(i int) *facts.Event {
	switch entry := &r.Entries[i]; {
	case entry.Kind == "":
		return entry.Event
	case entry.End != None:
		return r.Entries[entry.End].Event
	}
	return nil
}

// Orphan reports whether an entry is a span whose parent has not arrived, and should.
func (r *Run) Orphan(i int) bool {
	entry := &r.Entries[i]
	return entry.Event.Span && entry.Kind != "" && entry.Event.Cause != "" && !entry.Event.Outermost && !entry.Event.Logged && entry.Cause == None && entry.Within == None
}

// Beside returns the other events that may hold what was said in a step, in order:
// its end, its log records, and the second reports of a model call with theirs.
func (r *Run) Beside(step int) (others []int) {
	reports := map[int]bool{step: true}
	for i := r.Entries[step].Within; i != None && r.Entries[i].Repeat; i = r.Entries[i].Within {
		reports[i] = true
	}
	for _, i := range r.Downward {
		entry := &r.Entries[i]
		if entry.Repeat && entry.Within == step {
			reports[i] = true
		}
		if i != step && (reports[i] || i == r.Entries[step].End || entry.Event.Log && reports[entry.Within]) {
			others = append(others, i)
		}
	}
	slices.Sort(others)
	return others
}
