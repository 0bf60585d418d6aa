package reports

import (
	"context"
	"maps"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// Store reads reports.
type Store struct {
	db        *store.Store
	events    *events.Store
	summaries *summaries.Store
}

// New returns the reports of a database.
func New(db *store.Store) *Store { return &Store{db, events.New(db), summaries.New(db)} }

// Query chooses cells of one series.
type Query struct {
	// Tenant may be record.AllTenants.
	Tenant, Series string
	// Window is widened to whole hours.
	Window store.Window
	// Labels that are not "" must match.
	Labels rollup.Labels
}

// Hours returns the first and the last hour that a window touches.
func Hours(w store.Window) (first, last rollup.Hour) {
	return rollup.HourOf(w.Since), rollup.HourOf(w.Until.Add(-time.Microsecond))
}

func (q Query) chooses(cell rollup.Cell) bool {
	for i, label := range q.Labels {
		if label != "" && label != cell.Labels[i] {
			return false
		}
	}
	first, last := Hours(q.Window)
	return cell.Series == q.Series && first <= cell.Hour && cell.Hour <= last
}

// snapshot is a view of some tenants' rollups, with the changes that have yet to be folded in.
type snapshot struct {
	tx      store.Tx
	tenants []string
	waiting map[string]rollup.Rollup
}

func (s *Store) snapshot(ctx context.Context, tenant string, read func(*snapshot) error) error {
	return s.db.Snapshot(ctx, func(tx store.Tx) (err error) {
		view := &snapshot{tx: tx}
		view.tenants, err = store.TenantsInView(ctx, tx, tenant)
		if err != nil {
			return err
		}
		view.waiting, err = readChanges(ctx, tx, `SELECT tenant, change, sign FROM rollup_changes WHERE tenant = ANY ($1)`, view.tenants)
		if err != nil {
			return err
		}
		return read(view)
	})
}

// eachCell visits each cell once, with its encoded counts. It ignores the query's tenant.
func (v *snapshot) eachCell(ctx context.Context, q Query, visit func(tenant string, cell rollup.Cell, counts []byte) error) error {
	changed := map[string]rollup.Rollup{}
	for tenant, change := range v.waiting {
		changed[tenant] = rollup.Rollup{}
		for cell, counts := range change {
			if q.chooses(cell) {
				changed[tenant][cell] = maps.Clone(counts)
			}
		}
	}

	var tenant string
	var counts pgtype.DriverBytes
	cell := rollup.Cell{Series: q.Series}
	l, w := &cell.Labels, q.Labels
	first, last := Hours(q.Window)
	if err := store.ReadEach(ctx, v.tx, store.Survey, `
		SELECT tenant, hour, labels[1], labels[2], labels[3], labels[4], labels[5], counts FROM rollups
		WHERE series = $1 AND tenant = ANY ($2) AND hour BETWEEN $3 AND $4
			AND $5 IN ('', labels[1]) AND $6 IN ('', labels[2]) AND $7 IN ('', labels[3]) AND $8 IN ('', labels[4]) AND $9 IN ('', labels[5])`,
		[]any{q.Series, v.tenants, int64(first), int64(last), w[0], w[1], w[2], w[3], w[4]},
		[]any{&tenant, (*int64)(&cell.Hour), &l[0], &l[1], &l[2], &l[3], &l[4], &counts}, func() error {
			if change := changed[tenant][cell]; change != nil {
				return change.AddEncoded(counts)
			}
			return visit(tenant, cell, counts)
		}); err != nil {
		return err
	}

	for tenant, cells := range changed {
		for cell, counts := range cells {
			if len(counts) == 0 {
				continue
			}
			if err := visit(tenant, cell, counts.Encode(nil)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) eachCell(ctx context.Context, q Query, visit func(tenant string, cell rollup.Cell, counts []byte) error) error {
	return s.snapshot(ctx, q.Tenant, func(view *snapshot) error { return view.eachCell(ctx, q, visit) })
}

// EachCell calls into for each cell that a query chooses, and adds the
// cell's counts to those that it returns, unless they are nil.
func (s *Store) EachCell(ctx context.Context, q Query, into func(tenant string, cell rollup.Cell) rollup.Counts) error {
	meter := memory.MeterOf(ctx)
	return s.eachCell(ctx, q, func(tenant string, cell rollup.Cell, counts []byte) error {
		sum := into(tenant, cell)
		if sum == nil {
			return nil
		}
		return addCharged(meter, sum, len(sum) == 0, cell.Labels, counts)
	})
}

// groupBytes is about what a report takes for each group besides its counts and
// labels: an entry in each of the maps that regroup and rank it.
const groupBytes = 500

type groupSum interface {
	AddEncoded([]byte) error
	Bytes() int
}

// addCharged adds stored counts to a group's sum, and charges what that takes.
func addCharged(meter *memory.Meter, sum groupSum, isNew bool, labels rollup.Labels, counts []byte) error {
	before := sum.Bytes()
	if err := sum.AddEncoded(counts); err != nil {
		return err
	}
	if !isNew {
		return meter.Charge(sum.Bytes() - before)
	}
	bytes := groupBytes + sum.Bytes()
	for _, label := range labels {
		bytes += len(label)
	}
	return meter.Charge(bytes)
}

// Group is the cells of a series that differ only in their hour.
type Group struct {
	Tenant string
	Labels rollup.Labels
}

// Sums adds up the cells that a query chooses, over its window.
func (s *Store) Sums(ctx context.Context, q Query) (map[Group]rollup.Counts, error) {
	sums, meter := map[Group]*rollup.Sum{}, memory.MeterOf(ctx)
	err := s.eachCell(ctx, q, func(tenant string, cell rollup.Cell, counts []byte) error {
		group := Group{tenant, cell.Labels}
		sum, known := sums[group]
		if !known {
			sum = &rollup.Sum{}
			sums[group] = sum
		}
		return addCharged(meter, sum, !known, cell.Labels, counts)
	})
	if err != nil {
		return nil, err
	}
	totals := make(map[Group]rollup.Counts, len(sums))
	for group, sum := range sums {
		totals[group] = sum.Counts()
	}
	return totals, nil
}
