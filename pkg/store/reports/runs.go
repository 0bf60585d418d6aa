package reports

import (
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// The series of whole runs, each in the hour of its start. They follow from its summary, and so take no room in its share.
const (
	// Runs has a name and a status, and a histogram of durations. Failures is the sum of the runs' failures.
	Runs = "runs"
	// RunsByAgent goes on with an agent, and counts a run for each that it has, or for "". It leaves out long runs, whose rows do not say.
	RunsByAgent = "runs.agents"
	// RunsByModel is the same for models.
	RunsByModel = "runs.models"
	// RunUsage goes on with rollup.UsageLabels and an agent, which is "" for a long run.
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
	count := func(series string, values ...string) {
		cell.Series = series
		for _, value := range values {
			cell.Labels[2] = value
			change.Change(cell, n, func(add func(rollup.Slot, int64)) { EachSum(&f, add) })
		}
	}
	count(Runs, "")
	if f.Long {
		cell.Series = RunUsage
		for _, line := range f.Usage {
			cell.Labels[2], cell.Labels[3] = rollup.UsageLabels(line)
			change.Change(cell, n, func(add func(rollup.Slot, int64)) { rollup.EachUsage(line, add) })
		}
		return
	}

	var agents, models []string
	// A damaged share fails the change as it is withdrawn, and any read of it.
	_ = rollup.EachCell(f.Share, func(done rollup.Cell, counts []byte) error {
		agent, model := digest.DoerOf(done)
		agents, models = withName(agents, agent), withName(models, model)
		if done.Series == digest.Tokens {
			used := cell
			used.Series, used.Labels[2], used.Labels[3], used.Labels[4] = RunUsage, done.Labels[1], done.Labels[2], agent
			change.Change(used, n, func(add func(rollup.Slot, int64)) { _ = rollup.EachEncoded(counts, add) })
		}
		return nil
	})
	if len(agents) == 0 {
		agents = []string{""}
	}
	count(RunsByAgent, agents...)
	count(RunsByModel, models...)
}

func withName(names []string, name string) []string {
	if name == "" || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

// EachSum calls add with what a run adds to each slot of Runs.
func EachSum(f *summaries.Figures, add func(rollup.Slot, int64)) {
	add(rollup.Count, 1)
	add(rollup.Failures, f.Failures)
	add(Events, f.Events)
	rollup.Durations.Each(f.Duration(), add)
}
