package digest

import (
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// What a long run keeps of each hour. A reply that lists no more than these is exact.
const (
	KeptSlowest = 20
	KeptBlocks  = 1000
)

// Highlights are a run's candidates, in one hour, for the lists of analytics.
type Highlights struct {
	Slowest []Operation `json:"slowest,omitempty"`
	Blocks  []Block     `json:"blocks,omitempty"`
}

// HighlightsOf returns all of a run's operations and blocks, in no order.
func HighlightsOf(r *run.Run) map[rollup.Hour]Highlights {
	hours := map[rollup.Hour]Highlights{}
	for i := range r.Entries {
		if op, _, _ := operationAt(r, i); op.ID != "" {
			hour := rollup.HourOf(time.UnixMicro(op.End))
			hours[hour] = Highlights{append(hours[hour].Slowest, op), hours[hour].Blocks}
		}
	}
	for n := range r.Failures {
		if r.Failures[n].Block {
			b := blockOf(r, &r.Failures[n])
			hour := rollup.HourOf(time.UnixMicro(b.Time))
			hours[hour] = Highlights{hours[hour].Slowest, append(hours[hour].Blocks, b)}
		}
	}
	return hours
}

// Merge returns those that are worth keeping of both. Of two readings of one event it takes the later.
func (h Highlights) Merge(later Highlights) Highlights {
	return Highlights{
		Slowest: best(h.Slowest, later.Slowest, KeptSlowest, CompareOperations, func(op Operation) string { return op.ID }),
		Blocks:  best(h.Blocks, later.Blocks, KeptBlocks, CompareBlocks, func(b Block) string { return b.ID }),
	}
}

func best[T any](earlier, later []T, limit int, compare func(a, b T) int, id func(T) string) []T {
	places := make(map[string]int, len(earlier))
	for i, item := range earlier {
		places[id(item)] = i
	}
	all := slices.Clone(earlier)
	for _, item := range later {
		if place, known := places[id(item)]; known {
			all[place] = item
		} else {
			all = append(all, item)
		}
	}
	slices.SortFunc(all, compare)
	return slices.Clone(all[:min(len(all), limit)])
}
