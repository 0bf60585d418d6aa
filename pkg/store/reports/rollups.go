package reports

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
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
	// Filter chooses the runs that are counted. Unless it is Summed, the series must be one of package digest.
	Filter filter.Filter

	// These save time. ByDay lets a cell stand for a whole day in UTC, and Brief lets its counts lack their details.
	// Unnamed lets it lack the labels that name a run, an agent or a tool, of which Labels must then have none.
	ByDay, Brief, Unnamed bool
}

// Summed reports whether the rollups can tell which runs a filter chooses. For any other, each run's share is read.
func Summed(f filter.Filter) bool {
	_, _, rest := scopeOf(f)
	return rest.IsZero()
}

func scopeOf(f filter.Filter) (environment, release string, rest filter.Filter) {
	environment, rest = f.Take(filter.TagEnvironment)
	release, rest = rest.Take(filter.TagRelease)
	return environment, release, rest
}

// Hours returns the first and the last hour that a window touches.
func Hours(w store.Window) (first, last rollup.Hour) {
	return rollup.HourOf(w.Since), rollup.HourOf(w.Until.Add(-time.Microsecond))
}

// chooser tests cells for all but their tenant and scope.
func (q Query) chooser() func(rollup.Cell) bool {
	first, last := Hours(q.Window)
	return func(cell rollup.Cell) bool {
		for i, label := range q.Labels {
			if label != "" && label != cell.Labels[i] {
				return false
			}
		}
		return cell.Series == q.Series && first <= cell.Hour && cell.Hour <= last
	}
}

// Visitor is given a cell with its encoded counts, which are valid during the call. It must not use the store.
type Visitor func(tenant string, cell rollup.Cell, counts []byte) error

// snapshot is a view of some tenants' rollups, with the changes that have yet to be folded in.
type snapshot struct {
	tx      store.Tx
	tenants []string
	waiting []storedChange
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

// eachCell visits a cell once, and again for some of its waiting changes. It ignores the query's tenant, and its filter must be Summed.
func (v *snapshot) eachCell(ctx context.Context, q Query, visit Visitor) error {
	changed, err := v.visitAdditions(ctx, q, visit)
	if err != nil {
		return err
	}
	var tenant, environment, release string
	var counts pgtype.DriverBytes
	cell := rollup.Cell{Series: q.Series}
	l, w := &cell.Labels, q.Labels
	wantedEnvironment, wantedRelease, _ := scopeOf(q.Filter)
	for _, part := range q.spans() {
		if part.first > part.last {
			continue
		}
		// A cell that is changed needs its details, to tell whether it comes to nothing.
		if err := store.ReadEach(ctx, v.tx, store.Survey, `
			SELECT tenant, hour, labels[1], labels[2], labels[3], labels[4], labels[5], environment, release,
				CASE WHEN $12 AND hour <> ALL ($13) THEN coalesce(brief, counts) ELSE counts END
			FROM rollups WHERE series = $1 AND tenant = ANY ($2) AND hour BETWEEN $3 AND $4 AND $10 IN ('', environment) AND $11 IN ('', release)
				AND ($5 = '' OR $5 = labels[1]) AND ($6 = '' OR $6 = labels[2]) AND ($7 = '' OR $7 = labels[3]) AND ($8 = '' OR $8 = labels[4]) AND ($9 = '' OR $9 = labels[5])`,
			[]any{part.series, v.tenants, int64(part.first), int64(part.last), w[0], w[1], w[2], w[3], w[4], wantedEnvironment, wantedRelease, q.Brief, hoursOf(changed)},
			[]any{&tenant, (*int64)(&cell.Hour), &l[0], &l[1], &l[2], &l[3], &l[4], &environment, &release, &counts}, func() error {
				cell.Scope = rollup.ScopeOf(environment, release)
				if change := changed[tenant][cell]; change != nil {
					return change.AddEncoded(counts)
				}
				return visit(tenant, cell, counts)
			}); err != nil {
			return err
		}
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

func hoursOf(changed map[string]rollup.Rollup) []int64 {
	hours := []int64{}
	for _, cells := range changed {
		for cell := range cells {
			hours = append(hours, int64(cell.Hour))
		}
	}
	slices.Sort(hours)
	return slices.Compact(hours)
}

// Visit visits the cells that a query chooses, in no order. A cell may come in several parts.
func (s *Store) Visit(ctx context.Context, q Query, visit Visitor) error {
	if Summed(q.Filter) {
		return s.snapshot(ctx, q.Tenant, func(view *snapshot) error { return view.eachCell(ctx, q, visit) })
	}
	chooses := q.chooser()
	return s.summaries.EachOverlapping(ctx, q.Tenant, q.Filter, q.Window.Widen(time.Hour), nil, func(of *summaries.Summary) error {
		return rollup.EachCell(of.Share, func(cell rollup.Cell, counts []byte) error {
			if !chooses(cell) {
				return nil
			}
			return visit(of.Tenant, cell, counts)
		})
	})
}

// EachCell calls into for each cell that a query chooses, and adds the
// cell's counts to those that it returns, unless they are nil.
func (s *Store) EachCell(ctx context.Context, q Query, into func(tenant string, cell rollup.Cell) rollup.Counts) error {
	meter := memory.MeterOf(ctx)
	return s.Visit(ctx, q, func(tenant string, cell rollup.Cell, counts []byte) error {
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

// Group is the cells of a series that differ only in their hour and scope.
type Group struct {
	Tenant string
	Labels rollup.Labels
}

// Sums adds up the cells that a query chooses, over its window.
func (s *Store) Sums(ctx context.Context, q Query) (map[Group]rollup.Counts, error) {
	sums, meter := map[Group]*rollup.Sum{}, memory.MeterOf(ctx)
	err := s.Visit(ctx, q, func(tenant string, cell rollup.Cell, counts []byte) error {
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
