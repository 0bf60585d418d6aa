package explain

import (
	"cmp"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

const (
	// minLoopCalls leaves room for one retry.
	minLoopCalls  = 3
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
	type call struct {
		session, tool string
		agent         int
		arguments     uint64
	}
	repeats := map[call][]int{}
	for i := range r.Entries {
		if s := &r.Entries[i]; s.Kind == facts.KindTool && s.Name != "" && s.Event.Arguments != 0 {
			c := call{s.Event.Session, s.Name, s.Agent, s.Event.Arguments}
			repeats[c] = append(repeats[c], i)
		}
	}
	var loops [][]int
	for _, calls := range repeats {
		if len(calls) >= minLoopCalls {
			loops = append(loops, calls)
		}
	}
	slices.SortFunc(loops, func(a, b []int) int { return cmp.Or(len(b)-len(a), a[0]-b[0]) })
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
	loop.TotalMS = milliseconds(total)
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
