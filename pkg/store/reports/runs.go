package reports

import (
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// The series of whole runs, each in the hour of its start. They follow from its summary, and so take no room in its share.
const (
	// Runs has a name and a status, and a histogram of durations. Failures is the sum of the runs' failures.
	Runs = "runs"
	// RunUsage goes on with rollup.UsageLabels.
	RunUsage = "runs.usage"

	// Events counts, in Runs, the events of the runs.
	Events = rollup.OwnSlots
)

// CountRun counts a run as n: 1 as it is now, and -1 as it was.
func (c *Changes) CountRun(f summaries.Figures, n int64) {
	if f.Events == 0 {
		return
	}
	change := c.Rollup(f.Tenant)
	cell := rollup.Cell{Series: Runs, Hour: rollup.HourOf(f.Started), Labels: rollup.Labels{f.Name, string(f.Status)}, Scope: rollup.ScopeOf(f.Environment, f.Release)}
	change.Change(cell, n, func(add func(rollup.Slot, int64)) { EachSum(&f, add) })
	cell.Series = RunUsage
	for _, line := range f.Usage {
		cell.Labels[2], cell.Labels[3] = rollup.UsageLabels(line)
		change.Change(cell, n, func(add func(rollup.Slot, int64)) { rollup.EachUsage(line, add) })
	}
}

// EachSum calls add with what a run adds to each slot of Runs.
func EachSum(f *summaries.Figures, add func(rollup.Slot, int64)) {
	add(rollup.Count, 1)
	add(rollup.Failures, f.Failures)
	add(Events, f.Events)
	rollup.Durations.Each(f.Duration(), add)
}
