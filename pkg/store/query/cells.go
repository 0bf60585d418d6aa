package query

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// readCells adds what the chosen runs have in some series of package digest, each thing in the bucket of its own time.
func (r *reading) readCells(ctx context.Context, series []string, add cellAdder) (err error) {
	left := []store.Window{r.window}
	if reports.Summed(r.filter) && !r.anyField(func(f field) bool { return !f.summed }) {
		left, err = r.readHours(ctx, reports.Query{Filter: r.filter, Unnamed: !r.needsNames()}, series, add)
	}
	if r.splits(byTag) {
		add = forEachTag(add)
	}
	for i := 0; err == nil && i < len(left); i++ {
		var crossing []record.Key
		crossing, err = r.readShares(ctx, left[i], series, add)
		if err == nil {
			err = r.readEvents(ctx, crossing, left[i], series, add)
		}
	}
	return err
}

func forEachTag(add cellAdder) cellAdder {
	return func(of *subject, bucket time.Time, cell rollup.Cell, counts []byte) (err error) {
		tags := of.run.Reading.Tags
		if len(tags) == 0 {
			tags = []string{""}
		}
		for _, tag := range tags {
			of.some[byTag] = tag
			err = cmp.Or(err, add(of, bucket, cell, counts))
		}
		return err
	}
}

// readShares adds the runs whose shares tell which bucket each cell is in, and returns the keys of the rest.
// That is so unless a run was going on at an edge that divides an hour. One that is too long to read counts by the hour even then.
func (r *reading) readShares(ctx context.Context, w store.Window, series []string, add cellAdder) (crossing []record.Key, err error) {
	var of subject
	var cells []storedCell
	var starts []time.Time
	err = r.summaries.EachOverlapping(ctx, r.tenant, r.filter, w, r.parts(), func(row *summaries.Summary) (err error) {
		cells, err = appendCells(cells[:0], row.Share)
		cells = slices.DeleteFunc(cells, func(c storedCell) bool {
			return !slices.Contains(series, c.Series) || overlap(windowOf(c.Hour), w).Empty()
		})
		of.run, starts = row, starts[:0]
		lasted := store.Window{Since: row.Started.Time, Until: row.Updated.Add(time.Microsecond)}
		for i := range cells {
			possible := overlap(windowOf(cells[i].Hour), lasted)
			start, inOne := r.buckets.holding(overlap(possible, w))
			inside := !possible.Since.Before(w.Since) && !possible.Until.After(w.Until)
			if (!inOne || !inside) && row.EventCount <= events.MaxRead {
				crossing = append(crossing, row.TraceKey)
				r.sums.charge(len(row.TraceKey))
				return cmp.Or(err, r.sums.err)
			}
			starts = append(starts, start)
		}
		for i := 0; err == nil && i < len(cells); i++ {
			err = add(&of, starts[i], cells[i].Cell, cells[i].counts)
		}
		return err
	})
	return crossing, err
}

// readEvents digests some runs anew, by buckets in place of hours.
func (r *reading) readEvents(ctx context.Context, runs []record.Key, w store.Window, series []string, add cellAdder) error {
	const outside = rollup.Hour(math.MinInt64)
	secondOfBucket := func(t time.Time) rollup.Hour {
		if !w.Has(t) {
			return outside
		}
		return rollup.Hour(r.buckets.start(t).Unix())
	}
	return r.summaries.EachAmong(ctx, summaries.Choice{Tenant: r.tenant}, runs, func(rows []summaries.Summary) error {
		return r.reports.EachReading(ctx, rows, func(row *summaries.Summary, read *run.Run) error {
			for cell, counts := range digest.ByPeriod(read, secondOfBucket).Rollup {
				if cell.Hour == outside || !slices.Contains(series, cell.Series) {
					continue
				}
				if err := add(&subject{run: row}, r.buckets.start(time.Unix(int64(cell.Hour), 0)), cell, counts.Encode(nil)); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
