package reports

import (
	"cmp"
	"context"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// storedChange is a row of rollup_changes.
type storedChange struct {
	tenant string
	cells  []byte
	sign   int64
}

func readChanges(ctx context.Context, tx store.Tx, sql string, arg any) ([]storedChange, error) {
	return store.ReadAll(ctx, tx, store.Survey, sql, []any{arg}, func(c *storedChange) []any { return []any{&c.tenant, &c.cells, &c.sign} })
}

// eachWaiting visits the changes to the rows that a query reads, each with the cell of its row.
func (v *snapshot) eachWaiting(q Query, visit func(change *storedChange, cell rollup.Cell, counts []byte) error) error {
	chooses, days := q.chooser(), q.spans()[0]
	wantedEnvironment, wantedRelease, _ := scopeOf(q.Filter)
	for i := range v.waiting {
		if err := rollup.EachCell(v.waiting[i].cells, func(cell rollup.Cell, counts []byte) error {
			environment, release := cell.Scope.Parts()
			if !chooses(cell) || cmp.Or(wantedEnvironment, environment) != environment || cmp.Or(wantedRelease, release) != release {
				return nil
			}
			if days.first <= cell.Hour && cell.Hour <= days.last {
				cell.Hour = cell.Hour.Day()
			}
			if q.Unnamed {
				cell = unnamed(cell)
			}
			return visit(&v.waiting[i], cell, counts)
		}); err != nil {
			return err
		}
	}
	return nil
}

// visitAdditions visits the waiting changes to cells that only grow, and so holds none of them. A cell that
// loses something may come to nothing, so the sum of its changes is returned, for the stored counts to be added to.
func (v *snapshot) visitAdditions(ctx context.Context, q Query, visit Visitor) (shrunk map[string]rollup.Rollup, err error) {
	shrunk, meter := map[string]rollup.Rollup{}, memory.MeterOf(ctx)
	for _, tenant := range v.tenants {
		shrunk[tenant] = rollup.Rollup{}
	}
	if err := v.eachWaiting(q, func(change *storedChange, cell rollup.Cell, counts []byte) error {
		loses := change.sign < 0
		err := rollup.EachEncoded(counts, func(_ rollup.Slot, n int64) { loses = loses || n < 0 })
		if err != nil || !loses || shrunk[change.tenant][cell] != nil {
			return err
		}
		shrunk[change.tenant][cell] = rollup.Counts{}
		return meter.Charge(groupBytes)
	}); err != nil {
		return nil, err
	}
	return shrunk, v.eachWaiting(q, func(change *storedChange, cell rollup.Cell, counts []byte) error {
		sum := shrunk[change.tenant][cell]
		if sum == nil {
			return visit(change.tenant, cell, counts)
		}
		added := rollup.Counts{}
		err := added.AddEncoded(counts)
		sum.Add(added, change.sign)
		return err
	})
}
