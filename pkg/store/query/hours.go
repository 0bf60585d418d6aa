package query

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// cellAdder adds a cell to the sums, as part of a subject that has its run filled in.
type cellAdder func(of *subject, bucket time.Time, cell rollup.Cell, counts []byte) error

// readHours adds the cells of the hours that lie in one bucket, and returns the parts of the window that are left.
func (r *reading) readHours(ctx context.Context, q reports.Query, series []string, add cellAdder) (left []store.Window, err error) {
	whole, ends := r.window.Split(time.Hour)
	q.Tenant, q.Window, q.ByDay, q.Brief = r.tenant, whole, r.buckets.holdDays(), r.needs&(needDurations|needFirstTokens) == 0
	starts, divided := map[rollup.Hour]time.Time{}, map[rollup.Hour]bool{}
	of := &subject{run: &summaries.Summary{}}
	visit := func(tenant string, cell rollup.Cell, counts []byte) error {
		start, known := starts[cell.Hour]
		if !known {
			var inOne bool
			start, inOne = r.buckets.holding(windowOf(cell.Hour))
			starts[cell.Hour] = start
			if !inOne {
				divided[cell.Hour] = true
			}
		}
		if divided[cell.Hour] {
			return nil
		}
		of.run.Tenant = tenant
		of.run.Reading.Environment, of.run.Reading.Release = cell.Scope.Parts()
		return add(of, start, cell, counts)
	}
	for _, name := range series {
		if whole.Empty() {
			break
		}
		q.Series = name
		if err := r.reports.Visit(ctx, q, visit); err != nil {
			return nil, err
		}
	}
	return joined(slices.Concat(ends[:1], store.Column(slices.Sorted(maps.Keys(divided)), windowOf), ends[1:])), nil
}

// needsNames reports whether the names of runs, agents or tools bear on the answer.
func (p *Plan) needsNames() bool {
	return p.keepAll || p.anyField(func(f field) bool {
		return f.name == "name" || f.name == "kind" || f.split == byAgent || f.split == byTool
	})
}

func windowOf(h rollup.Hour) store.Window {
	return store.Window{Since: h.Time(), Until: (h + 1).Time()}
}

// joined makes one of the windows that touch. They must be in order.
func joined(windows []store.Window) (fewer []store.Window) {
	for _, w := range windows {
		switch last := len(fewer) - 1; {
		case w.Empty():
		case last >= 0 && fewer[last].Until.Equal(w.Since):
			fewer[last].Until = w.Until
		default:
			fewer = append(fewer, w)
		}
	}
	return fewer
}

func overlap(a, b store.Window) store.Window {
	if b.Since.After(a.Since) {
		a.Since = b.Since
	}
	if b.Until.Before(a.Until) {
		a.Until = b.Until
	}
	return a
}
