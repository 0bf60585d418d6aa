package reports

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// Activity is what happened in one hour.
type Activity struct {
	Hour rollup.Hour
	// Counts has the events whose time is in it, and Failures counts those that began in it.
	Counts   map[aep.Type]int64
	Failures int64
}

// Activity returns the hours that overlap a window and have events, earliest first. It reads no events.
func (s *Store) Activity(ctx context.Context, tenant string, w store.Window) ([]*Activity, error) {
	hours := map[rollup.Hour]*Activity{}
	err := s.snapshot(ctx, tenant, func(view *snapshot) error {
		var at time.Time
		var name string
		var n int64
		if err := store.ReadEach(ctx, view.tx, store.Lookup, `
			SELECT hour, type, sum(n)::bigint FROM hourly_counts WHERE tenant = ANY ($1) AND hour >= $2 AND hour < $3 AND project <> ''
			GROUP BY hour, type HAVING sum(n) > 0`,
			[]any{view.tenants, w.Since.Truncate(time.Hour), w.Until}, []any{&at, &name, &n}, func() error {
				hour := rollup.HourOf(at)
				if hours[hour] == nil {
					hours[hour] = &Activity{Hour: hour, Counts: map[aep.Type]int64{}}
				}
				hours[hour].Counts[aep.Type(name)] = n
				return nil
			}); err != nil {
			return err
		}
		return view.eachCell(ctx, Query{Series: digest.Failures, Window: w}, func(_ string, cell rollup.Cell, counts []byte) error {
			return rollup.EachEncoded(counts, func(_ rollup.Slot, n int64) {
				if hour := hours[cell.Hour]; hour != nil {
					hour.Failures += n
				}
			})
		})
	})
	return slices.SortedFunc(maps.Values(hours), func(a, b *Activity) int { return cmp.Compare(a.Hour, b.Hour) }), err
}
