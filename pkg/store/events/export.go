package events

import (
	"context"
	"math"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// exportedRows is how many sessions or runs an export takes at a time.
const exportedRows = 1000

// OfTenant calls visit with the JSON of each of a tenant's events whose time is in w, and whose run is chosen. It goes
// session by session, or with a filter run by run, each in the order of its timeline. The JSON is valid during the call.
//
// It holds no connection between steps, so it is no snapshot. But an event that is stored all along comes once.
func (s *Store) OfTenant(ctx context.Context, tenant string, runs filter.Filter, w store.Window, visit func(event []byte) error) error {
	send := func(page []summaries.Summary) error {
		return s.Timelines(ctx, page, w, func(_ int, e *block.Event) error { return visit(e.JSON) })
	}
	if !runs.IsZero() {
		return summaries.New(s.db).Pages(ctx, summaries.Choice{Tenant: tenant, Filter: runs}, exportedRows, send)
	}
	free := memory.MeterOf(ctx).Mark()
	for after := int64(math.MinInt64); after != 0; free() {
		page, last, err := summaries.New(s.db).SessionsAfter(ctx, tenant, w, after, exportedRows)
		if err == nil {
			err = send(page)
		}
		if err != nil {
			return err
		}
		after = last
	}
	return nil
}
