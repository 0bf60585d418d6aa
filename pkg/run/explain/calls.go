package explain

import (
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

const (
	maxLoops      = 20
	maxLoopIDs    = 10
	maxUnanswered = 50
)

// Loop is one agent's calls to one tool with the same arguments. Event is the first.
type Loop struct {
	Event
	Count    int `json:"count"`
	Failures int `json:"failures"`
	// TotalMS sums the calls' durations.
	TotalMS float64 `json:"total_ms"`
	// EventIDs are those of the first calls.
	EventIDs []string `json:"event_ids"`
}

func (r reading) addLoops(x *Explanation) {
	loops := r.Loops()
	x.LoopCount = len(loops)
	for _, calls := range loops[:min(len(loops), maxLoops)] {
		x.Loops = append(x.Loops, r.loop(calls))
	}
}

func (r reading) loop(calls []int) Loop {
	loop := Loop{Event: r.event(calls[0]), Count: len(calls)}
	var total int64
	for _, i := range calls {
		s := &r.Entries[i]
		total += s.To - s.From
		if r.StepFailed(i) {
			loop.Failures++
		}
		if len(loop.EventIDs) < maxLoopIDs {
			loop.EventIDs = append(loop.EventIDs, s.Event.ID)
		}
	}
	loop.TotalMS = run.Milliseconds(total)
	return loop
}

func (r reading) addUnanswered(x *Explanation) {
	for i := range r.Entries {
		if r.Orphan(i) {
			x.OrphanCount++
		}
		if s := &r.Entries[i]; s.Open() && s.Kind != facts.KindTask && s.Kind != facts.KindAgent {
			x.UnansweredCount++
			if len(x.Unanswered) < maxUnanswered {
				x.Unanswered = append(x.Unanswered, r.event(i))
			}
		}
	}
}
