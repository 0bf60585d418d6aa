package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// readWorkflows counts each run whole, in the bucket of its start.
func (r *reading) readWorkflows(ctx context.Context) (err error) {
	left := []store.Window{r.window}
	name, rest := r.filter.Take(filter.TagName)
	rest.Status = ""
	if series := r.runSeries(); series != nil && reports.Summed(rest) {
		q := reports.Query{Filter: rest, Labels: rollup.Labels{name, string(r.filter.Status)}, Unnamed: name == "" && !r.divided() && !r.needsNames()}
		left, err = r.readHours(ctx, q, series, r.addRunsCell)
		if err == nil && r.divided() {
			err = r.readLongRuns(ctx, left)
		}
	}
	for i := 0; err == nil && i < len(left); i++ {
		err = r.readRuns(ctx, summaries.Choice{Started: left[i]})
	}
	return err
}

// divided reports whether a run's tokens and first tokens are divided among its agents or models.
func (p *Plan) divided() bool { return p.splits(byAgent) || p.splits(byModel) }

// runSeries returns those that have what a plan needs, or nil if the rollups lack some of it.
func (p *Plan) runSeries() (series []string) {
	counts, by := reports.Runs, split(0)
	if p.splits(byAgent) {
		counts, by = reports.RunsByAgent, byAgent
	} else if p.splits(byModel) {
		counts, by = reports.RunsByModel, byModel
	}
	if p.byEnd || p.needs&needFirstTokens != 0 || p.anyField(func(f field) bool { return !f.summed && (by == 0 || f.split != by) }) {
		return nil
	}
	if p.needs&^needUsage != 0 {
		series = append(series, counts)
	}
	if p.needs&needUsage != 0 {
		series = append(series, reports.RunUsage)
	}
	return series
}

func (r *reading) addRunsCell(of *subject, bucket time.Time, cell rollup.Cell, counts []byte) error {
	l := cell.Labels
	of.run.Reading.Name, of.run.Reading.Status, of.some[byModel], of.some[byAgent] = l[0], run.Status(l[1]), cmp.Or(l[2], digest.Unspecified), l[2]
	if cell.Series == reports.RunUsage {
		if l[4] == "" && r.divided() { // it is a long run's
			return nil
		}
		of.some[byAgent] = l[4]
	}
	g := r.sums.groupOf(of, bucket)
	switch {
	case g == nil:
		return r.sums.err
	case cell.Series == reports.RunUsage:
		return r.addStoredUsage(g, counts, l[2], l[3])
	}
	return cmp.Or(rollup.EachEncoded(counts, func(slot rollup.Slot, n int64) { r.addRunsSum(g, of, slot, n) }), r.sums.err)
}

func (r *reading) addRunsSum(g *Group, of *subject, slot rollup.Slot, n int64) {
	switch {
	case slot == rollup.Count:
		g.Count += n
		if of.run.Reading.Status == run.Failed {
			g.Failed += n
		}
	case slot == rollup.Failures:
		g.Errors += n
	case slot == reports.Events:
		g.Events += n
	case r.needs.wants(slot):
		r.sums.addDetail(g, slot, n)
	}
}

func (r *reading) addStoredUsage(g *Group, counts []byte, model, terms string) error {
	line, err := rollup.DecodeUsage(counts, model, terms)
	r.sums.addUsage(g, line)
	return cmp.Or(err, r.sums.err)
}

// readLongRuns adds those that the sums by agent and model leave out, but for some parts of the window, which are in order.
func (r *reading) readLongRuns(ctx context.Context, but []store.Window) error {
	since := r.window.Since
	for _, next := range append(slices.Clip(but), store.Window{Since: r.window.Until}) {
		if between := (store.Window{Since: since, Until: next.Since}); !between.Empty() {
			if err := r.readRuns(ctx, summaries.Choice{Started: between, OnlyLong: true}); err != nil {
				return err
			}
		}
		since = next.Until
	}
	return nil
}

// readRuns adds the runs that started in a choice's window, or ended in it, one by one.
func (r *reading) readRuns(ctx context.Context, choice summaries.Choice) error {
	each := r.newSplitter(ctx)
	divided := r.divided()
	parts := r.parts(summaries.PartStart, summaries.PartCounts)
	if r.needs&needDurations != 0 {
		parts = append(parts, summaries.PartDuration)
	}
	if r.needs&needUsage != 0 && !divided {
		parts = append(parts, summaries.PartUsage)
	}
	if each.needsShare() || r.needs&needFirstTokens != 0 {
		parts = append(parts, summaries.PartShare)
	}

	choice.Tenant, choice.Filter = r.tenant, r.filter
	if r.byEnd {
		choice.Started, choice.ActiveSince, parts = store.AllTime, choice.Started.Since, append(parts, summaries.PartActive)
	}

	var of subject
	var bucket time.Time
	add := func() error {
		if err := r.addRun(&of, bucket); err != nil {
			return err
		}
		return r.addShare(&of, bucket, each.cells, divided)
	}
	return r.summaries.EachWith(ctx, choice, parts, func(row *summaries.Summary) error {
		at := row.Started.Time
		if r.byEnd {
			at = row.Active.Time
			if !r.hasEnded(row.Reading.Status, at) {
				return nil
			}
		}
		of.run, bucket = row, r.buckets.start(at)
		return each.visit(&of, add)
	})
}

// addRun adds what a run's row has.
func (r *reading) addRun(of *subject, bucket time.Time) error {
	row := of.run
	if r.needs == needUsage && len(row.Reading.Usage) == 0 {
		return nil
	}
	g := r.sums.groupOf(of, bucket)
	if g == nil {
		return r.sums.err
	}
	reports.EachSum(&summaries.Figures{Events: row.EventCount, Totals: row.Reading.Totals}, func(slot rollup.Slot, n int64) { r.addRunsSum(g, of, slot, n) })
	for _, line := range row.Reading.Usage {
		r.sums.addUsage(g, line)
	}
	return r.sums.err
}

// addShare adds the first tokens of a run's calls, and their usage if that is divided. It takes those of the subject's agent and model, if it has any.
func (r *reading) addShare(of *subject, bucket time.Time, cells []storedCell, divided bool) error {
	for i := range cells {
		c := &cells[i]
		isUsage := c.Series == digest.Tokens && divided && r.needs&needUsage != 0
		if !isUsage && (c.Series != digest.Operations || r.needs&needFirstTokens == 0) {
			continue
		}
		var step subject
		describeStep(&step, c.Cell)
		is := func(by split) bool { return of.some[by] == "" || of.some[by] == step.some[by] }
		if !is(byAgent) || !is(byModel) {
			continue
		}
		g := r.sums.groupOf(of, bucket)
		if g == nil {
			break
		}
		var err error
		if isUsage {
			err = r.addStoredUsage(g, c.counts, c.Labels[1], c.Labels[2])
		} else {
			err = rollup.EachEncoded(c.counts, func(slot rollup.Slot, n int64) {
				if rollup.FirstTokens.Has(slot) {
					r.sums.addDetail(g, slot, n)
				}
			})
		}
		if err != nil {
			return err
		}
	}
	return r.sums.err
}
