// Package explain owns the account of one run: what failed, what took the time,
// what was repeated and what was never answered. It is a pure function of the
// run's events. Nothing here recurses, and every list is bounded.
package explain

import (
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
)

// Explanation is the account of a run. Each count says how long its list would be if it were not cut.
type Explanation struct {
	Summary    string  `json:"summary"`
	EventCount int     `json:"event_count"`
	DurationMS float64 `json:"duration_ms"`
	// Failure is the cause: the failure or block that the run has not recovered from, if any.
	Failure *Failure `json:"failure"`
	// Failures has the blocks too, in order of time.
	Failures        []ListedFailure `json:"failures"`
	FailureCount    int             `json:"failure_count"`
	RecoveredCount  int             `json:"recovered_count"`
	BlockCount      int             `json:"block_count"`
	CriticalPath    Path            `json:"critical_path"`
	Loops           []Loop          `json:"loops"`
	LoopCount       int             `json:"loop_count"`
	Unanswered      []Event         `json:"unanswered"`
	UnansweredCount int             `json:"unanswered_count"`
	// OrphanCount counts the spans whose parent has not arrived.
	OrphanCount int `json:"orphan_count"`
}

// Event points to an event. Kind and Name are those of the step that it starts or ends, if any.
type Event struct {
	ID        string   `json:"id"`
	Type      aep.Type `json:"type"`
	Time      string   `json:"time"`
	SessionID string   `json:"session_id"`
	Agent     string   `json:"agent"`
	Kind      string   `json:"kind,omitempty"`
	Name      string   `json:"name,omitempty"`
	Error     string   `json:"error,omitempty"`
}

// reading adds to a run what only an explanation needs.
type reading struct{ *run.Run }

// Of explains a run.
func Of(read *run.Run) *Explanation {
	r, totals := reading{read}, read.Totals()
	x := &Explanation{
		EventCount: len(r.Entries), DurationMS: run.Milliseconds(totals.To - totals.From),
		FailureCount: int(totals.Failures), BlockCount: int(totals.Blocks),
	}
	r.addFailures(x)
	r.addCriticalPath(x, totals)
	r.addLoops(x)
	r.addUnanswered(x)
	x.Summary = x.summarize(r.Status, r.CutShort())
	return x
}

func (r reading) event(i int) Event {
	e, head := r.Entries[i].Event, &r.Entries[r.Entries[i].Head]
	return Event{
		ID: e.ID, Type: e.Type, Time: run.Timestamp(e.Time.UnixMicro()), SessionID: e.Session, Agent: r.AgentName(i),
		Kind: head.Kind, Name: head.Name, Error: e.Error,
	}
}
