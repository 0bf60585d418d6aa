package failures

import (
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// span is the hours that the trends of a list cover.
type span struct{ first, last rollup.Hour }

// spanOf ends a window no later than now. One with no start begins with the first failure in view, and has at least a day.
func spanOf(w store.Window, all []*tally) span {
	first, last := reports.Hours(w)
	last = min(last, rollup.HourOf(time.Now()))
	if w.Since.Equal(store.AllTime.Since) {
		first = last - rollup.HoursInDay + 1
		for _, t := range all {
			for hour := range t.hours {
				first = min(first, hour)
			}
		}
	}
	return span{first, max(first, last)}
}

// maxSteps lets a month go by the day.
const maxSteps = 32

// step is a part of a day that goes into it evenly, or whole days.
func (s span) step() rollup.Hour {
	least := (s.last-s.first)/maxSteps + 1
	for _, hours := range [...]rollup.Hour{1, 2, 3, 6, 12} {
		if hours >= least {
			return hours
		}
	}
	return (least + rollup.HoursInDay - 1).Day()
}

// trend puts what is dated in the future into the last step.
func (s span) trend(hours map[rollup.Hour]int64) aep.Trend {
	step := s.step()
	counts := make([]int64, (s.last-s.first)/step+1)
	for hour, n := range hours {
		counts[(min(hour, s.last)-s.first)/step] += n
	}
	return aep.Trend{Start: s.first.Time(), StepSeconds: int64(step) * int64(time.Hour/time.Second), Counts: counts}
}
