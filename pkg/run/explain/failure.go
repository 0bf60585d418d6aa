package explain

import (
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
)

const (
	maxChain = 50
	// nearLinks of a chain that is cut are the ones just before the failure.
	nearLinks = 20
	maxLedTo  = 20
	maxListed = 50
)

// ListedFailure is a failure or a policy block, named by the event where it began.
type ListedFailure struct {
	Event
	Blocked   bool `json:"blocked,omitzero"`
	Recovered bool `json:"recovered"`
}

// Failure is a failure with what came before and after.
type Failure struct {
	ListedFailure
	// Chain runs from the first cause to the failure itself.
	Chain       []Link `json:"chain"`
	ChainLength int    `json:"chain_length"`
	// Cycle says that the chain's first event is caused by a later one.
	Cycle bool `json:"cycle,omitzero"`
	// LedTo has the ends of the steps around it that failed too, innermost first.
	LedTo []Event `json:"led_to"`
}

// Link is an event of a chain.
type Link struct {
	Event
	// Skipped counts the events left out just before it.
	Skipped int `json:"skipped,omitzero"`
}

func (r reading) addFailures(x *Explanation) {
	for n := range r.Failures {
		f := &r.Failures[n]
		if f.Recovered && !f.Block {
			x.RecoveredCount++
		}
		if len(x.Failures) < maxListed {
			x.Failures = append(x.Failures, r.listed(f))
		}
	}
	if r.Cause != nil {
		x.Failure = &Failure{ListedFailure: r.listed(r.Cause), LedTo: r.ledTo(r.Cause)}
		r.addChain(x.Failure, r.FailedEvent(r.Cause.Origin))
	}
}

func (r reading) listed(f *run.Failure) ListedFailure {
	listed := ListedFailure{Event: r.event(r.FailedEvent(f.Origin)), Blocked: f.Block, Recovered: f.Recovered}
	listed.Error = f.Message
	return listed
}

func (r reading) ledTo(f *run.Failure) (ends []Event) {
	origin := &r.Entries[f.Origin]
	for i := origin.Within; i != run.None && len(ends) < maxLedTo; i = r.Entries[i].Within {
		if r.Entries[i].Failure == origin.Failure {
			ends = append(ends, r.event(r.FailedEvent(i)))
		}
	}
	return ends
}

// addChain follows causes, and where there is none the step around. A long chain
// keeps its ends, and as many as fit of the links that pass between agents.
func (r reading) addChain(f *Failure, failure int) {
	var back []int
	seen := make([]bool, len(r.Entries))
	for i := failure; i != run.None; {
		if seen[i] {
			f.Cycle = true
			break
		}
		back, seen[i] = append(back, i), true
		if cause := r.Entries[i].Cause; cause != run.None {
			i = cause
		} else {
			i = r.Entries[i].Within
		}
	}
	f.ChainLength = len(back)
	crosses := func(a, b int) bool {
		return r.Entries[a].Event.Session != r.Entries[b].Event.Session || r.AgentName(a) != r.AgentName(b)
	}
	for n, i := range back {
		if len(back) <= maxChain || n < nearLinks || n == len(back)-1 ||
			len(f.Chain) < maxChain-1 && (crosses(i, back[n-1]) || crosses(i, back[n+1])) {
			f.Chain = append(f.Chain, Link{Event: r.event(i)})
		} else {
			f.Chain[len(f.Chain)-1].Skipped++
		}
	}
	slices.Reverse(f.Chain)
}
