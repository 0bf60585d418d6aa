package explain

import (
	"math"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/tree"
)

const (
	maxChain = 50
	// nearLinks of a chain that is cut are the ones just before the failure.
	nearLinks = 20
	maxLedTo  = 20
)

// Failure is a failed event, with what came before and after.
type Failure struct {
	Event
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

func (r *steps) addFailure(x *Explanation) {
	mended, depths := r.mendedUntil(), make([]int, len(r.Events))
	for _, i := range r.downward {
		if r.containers[i] != tree.None {
			depths[i] = depths[r.containers[i]] + 1
		}
	}
	first := tree.None
	for i := range r.Events {
		e := &r.Events[i]
		if !e.Failed {
			continue
		}
		switch x.FailureCount++; {
		case mended[i] >= e.Time.UnixMicro():
			x.RecoveredCount++
		case first == tree.None || e.Time.Equal(r.Events[first].Time) && depths[i] > depths[first]:
			first = i // of those at one instant, the innermost set off the others
		}
	}
	if first != tree.None {
		x.Failure = &Failure{Event: r.event(first), LedTo: r.ledTo(first)}
		r.addChain(x.Failure, first)
	}
}

func (r *steps) succeeded(i int) bool {
	end := r.steps[i].end
	return end != tree.None && !r.Events[end].Failed && r.Events[end].Type != aep.PolicyBlocked
}

// mendedUntil gives each event the latest time at which a failure of it counts as recovered from.
func (r *steps) mendedUntil() []int64 {
	type attempt struct{ agent, kind, name string }
	attemptAt := func(i int) attempt { return attempt{r.AgentName(i), r.steps[i].kind, r.steps[i].name} }
	lastSuccess := map[attempt]int64{} // when it began
	for i, s := range r.steps {
		if s.name != "" && r.succeeded(i) {
			if began, ok := lastSuccess[attemptAt(i)]; !ok || s.from > began {
				lastSuccess[attemptAt(i)] = s.from
			}
		}
	}
	mended := make([]int64, len(r.Events))
	for _, i := range r.downward {
		s := &r.steps[i]
		if mended[i] = math.MinInt64; r.containers[i] != tree.None {
			mended[i] = mended[r.containers[i]]
		}
		switch {
		case s.end == tree.None:
		case !r.succeeded(i):
			if began, ok := lastSuccess[attemptAt(i)]; ok && began >= s.to {
				mended[i] = max(mended[i], began)
			}
		case s.kind != kindHandoff: // whose end may say only that control came back
			mended[i] = max(mended[i], s.to)
		}
	}
	return mended
}

func (r *steps) ledTo(failure int) (ends []Event) {
	for i := r.containers[failure]; i != tree.None && len(ends) < maxLedTo; i = r.containers[i] {
		if end := r.steps[i].end; end != tree.None && end != failure && r.Events[end].Failed {
			ends = append(ends, r.event(end))
		}
	}
	return ends
}

// addChain follows causes, and where there is none the step around. A long chain
// keeps its ends, and as many as fit of the links that pass between agents.
func (r *steps) addChain(f *Failure, failure int) {
	var back []int
	seen := make([]bool, len(r.Events))
	for i := failure; i != tree.None; {
		if f.Cycle = seen[i]; f.Cycle {
			break
		}
		if back, seen[i] = append(back, i), true; r.Causes[i] != tree.None {
			i = r.Causes[i]
		} else {
			i = r.containers[i]
		}
	}
	f.ChainLength = len(back)
	crosses := func(a, b int) bool {
		return r.Events[a].Session != r.Events[b].Session || r.AgentName(a) != r.AgentName(b)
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
