package explain

import (
	"cmp"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/tree"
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

func (r *steps) addLoops(x *Explanation) {
	type call struct {
		session, tool string
		agent         int
		arguments     uint64
	}
	repeats := map[call][]int{}
	for i, s := range r.steps {
		if e := &r.Events[i]; s.kind == facts.KindTool && s.name != "" && e.Arguments != 0 {
			c := call{e.Session, s.name, r.Agents[i], e.Arguments}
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

func (r *steps) loop(calls []int) Loop {
	loop := Loop{Event: r.event(calls[0]), Count: len(calls)}
	var total int64
	for _, i := range calls {
		s := &r.steps[i]
		if total += s.to - s.from; s.end != tree.None && r.Events[s.end].Failed {
			loop.Failures++
		}
		if len(loop.EventIDs) < maxLoopIDs {
			loop.EventIDs = append(loop.EventIDs, r.Events[i].ID)
		}
	}
	loop.TotalMS = milliseconds(total)
	return loop
}

func (r *steps) addUnanswered(x *Explanation) {
	for i := range r.Events {
		if r.Orphan(i) {
			x.OrphanCount++
		}
		if r.awaitsAnswer(i) {
			if x.UnansweredCount++; len(x.Unanswered) < maxUnanswered {
				x.Unanswered = append(x.Unanswered, r.event(i))
			}
		}
	}
}
