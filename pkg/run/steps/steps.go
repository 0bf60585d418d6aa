// Package steps lists a run for those who draw it: its steps, and the agents that took them.
// It only puts the reading of package run into the form that the API serves.
package steps

import (
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

// The kinds of what is listed beside the steps, so that every event has a place.
const (
	// KindEvent is an event that neither starts nor ends anything.
	KindEvent = "event"
	// KindLog is a log record whose span has not arrived, or that has none.
	KindLog = "log"
)

// Status says how a step went.
type Status string

// The statuses. An open step has not ended, and a waiting one ended by handing over to a person.
const (
	Open      Status = "open"
	Completed Status = "completed"
	Failed    Status = "failed"
	Blocked   Status = "blocked"
	Waiting   Status = "waiting"
)

// Step is a step, or an event that is part of none. ID is that of the event that stands for it.
type Step struct {
	ID string `json:"id"`
	// End is the event that ends or answers it, if that is another.
	End string `json:"end,omitempty"`
	// Others are the rest of its events: log records, an early copy of its span, or ends that a later one replaced.
	Others []string `json:"others,omitempty"`
	Parent string   `json:"parent,omitempty"`
	// Agent is the ID of an Agent.
	Agent        string  `json:"agent"`
	Kind         string  `json:"kind"`
	Name         string  `json:"name,omitempty"`
	CallID       string  `json:"call_id,omitempty"`
	StartedAt    string  `json:"started_at"`
	DurationMS   float64 `json:"duration_ms"`
	FirstTokenMS float64 `json:"first_token_ms,omitzero"`
	Status       Status  `json:"status"`
	// Repeat says that it only reports a model call a second time. It is the parent of no step.
	Repeat  bool         `json:"repeat,omitzero"`
	Failure *Failure     `json:"failure,omitzero"`
	Usage   *usage.Total `json:"usage,omitzero"`
}

// Failure is the failure or policy block that a step is part of.
type Failure struct {
	// Origin is the ID of the step where it began.
	Origin    string `json:"origin"`
	Message   string `json:"message"`
	Blocked   bool   `json:"blocked,omitzero"`
	Recovered bool   `json:"recovered"`
}

// reading adds to a run where each of its entries is listed.
type reading struct {
	*run.Run
	prices *usage.Prices
	// owners has the entry of the step that lists each entry, and parents that of the step around it.
	owners, parents []int
}

func newReading(read *run.Run, prices *usage.Prices) reading {
	r := reading{read, prices, make([]int, len(read.Entries)), make([]int, len(read.Entries))}
	for _, i := range r.Downward {
		entry := &r.Entries[i]
		r.owners[i], r.parents[i] = entry.Head, entry.Within
		if entry.Within == run.None {
			continue
		}
		around := &r.Entries[entry.Within]
		if entry.Event.Log {
			r.owners[i] = around.Head
		}
		if around.Head != entry.Within || r.isRepeat(entry.Within) {
			r.parents[i] = r.parents[entry.Within]
		}
	}
	return r
}

// isRepeat leaves out a second report that is the only one to tell of a failure.
func (r reading) isRepeat(i int) bool { return r.Entries[i].Repeat && !r.beginsFailure(i) }

func (r reading) beginsFailure(i int) bool {
	failure := r.Entries[i].Failure
	return failure != run.None && r.Failures[failure].Origin == i
}

// Of lists the steps of a run in the order of their IDs' events. Each event is in exactly one.
func Of(read *run.Run, prices *usage.Prices) []Step {
	r := newReading(read, prices)
	others, tallies := map[int][]string{}, map[int]usage.Tally{}
	count := 0
	for i, owner := range r.owners {
		entry := &r.Entries[i]
		if owner == i {
			count++
		} else if r.Entries[owner].End != i {
			others[owner] = append(others[owner], entry.Event.ID)
		}
		if entry.Counted {
			tally := tallies[owner]
			tally.Add(*entry.Event.Usage)
			tallies[owner] = tally
		}
	}
	steps := make([]Step, 0, count)
	for i, owner := range r.owners {
		if owner == i {
			step := r.step(i)
			step.Others, step.Usage = others[i], r.total(tallies[i])
			steps = append(steps, step)
		}
	}
	return steps
}

func (r reading) step(i int) Step {
	entry := &r.Entries[i]
	step := Step{
		ID: entry.Event.ID, Parent: r.id(r.parents[i]), Agent: r.agentID(i), Kind: kind(entry), Name: entry.Name, CallID: entry.Event.CallID,
		StartedAt: run.Timestamp(entry.From), DurationMS: run.Milliseconds(entry.To - entry.From), Status: r.status(i), Repeat: r.isRepeat(i),
	}
	if entry.End != i {
		step.End = r.id(entry.End)
	}
	if end := r.Ending(i); end != nil {
		step.FirstTokenMS = run.Milliseconds(end.FirstToken.Microseconds())
	}
	if entry.Failure != run.None {
		f := &r.Failures[entry.Failure]
		step.Failure = &Failure{Origin: r.id(r.owners[f.Origin]), Message: f.Message, Blocked: f.Block, Recovered: f.Recovered}
	}
	return step
}

func kind(entry *run.Entry) string {
	switch {
	case entry.Kind != "":
		return entry.Kind
	case entry.Event.Log:
		return KindLog
	}
	return KindEvent
}

func (r reading) status(i int) Status {
	switch failure := r.Entries[i].Failure; {
	case failure != run.None && r.Failures[failure].Block:
		return Blocked
	case failure != run.None:
		return Failed
	case r.Entries[i].Open():
		return Open
	case r.Ending(i).Interrupted:
		return Waiting
	}
	return Completed
}

func (r reading) id(i int) string {
	if i == run.None {
		return ""
	}
	return r.Entries[i].Event.ID
}

func (r reading) total(tally usage.Tally) *usage.Total {
	if len(tally) == 0 {
		return nil
	}
	return new(r.prices.Report(tally).Total)
}
