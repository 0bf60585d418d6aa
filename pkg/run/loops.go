package run

import (
	"cmp"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

// MinLoopCalls leaves room for one retry.
const MinLoopCalls = 3

// Loops returns each set of calls that one agent made to one tool with the same arguments, the longest
// first. It is asked of every run as that is stored, and so allocates nothing for a usual one that has none.
func (r *Run) Loops() (loops [][]int) {
	calls := make([]int, 0, 32)
	for i := range r.Entries {
		if s := &r.Entries[i]; s.Kind == facts.KindTool && s.Name != "" && s.Event.Arguments != 0 {
			calls = append(calls, i)
		}
	}
	if len(calls) < MinLoopCalls {
		return nil
	}
	slices.SortFunc(calls, func(a, b int) int { return cmp.Or(r.compareCalls(a, b), a-b) })
	for len(calls) > 0 {
		same := 1
		for same < len(calls) && r.compareCalls(calls[0], calls[same]) == 0 {
			same++
		}
		if same >= MinLoopCalls {
			loops = append(loops, append([]int(nil), calls[:same]...))
		}
		calls = calls[same:]
	}
	slices.SortFunc(loops, func(a, b []int) int { return cmp.Or(len(b)-len(a), a[0]-b[0]) })
	return loops
}

func (r *Run) compareCalls(i, j int) int {
	a, b := &r.Entries[i], &r.Entries[j]
	if order := cmp.Compare(a.Event.Arguments, b.Event.Arguments); order != 0 {
		return order
	}
	return cmp.Or(a.Agent-b.Agent, cmp.Compare(a.Name, b.Name), cmp.Compare(a.Event.Session, b.Event.Session))
}
