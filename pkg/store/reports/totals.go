package reports

import (
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// Totals counts what is stored.
type Totals struct {
	Events int64
	// ByType leaves out the types that have no events.
	ByType                                map[aep.Type]int64
	Sessions, SubagentSessions, Workflows int64
}

func (t *Totals) add(name string, n int64) {
	switch {
	case name == countSessions:
		t.Sessions += n
	case name == countSubagents:
		t.SubagentSessions += n
	case name == countWorkflows:
		t.Workflows += n
	case n != 0:
		t.Events += n
		t.ByType[aep.Type(name)] += n
	}
}

// addRows adds up rows of a name and an amount.
func (t *Totals) addRows(ctx context.Context, db store.Reader, mode store.ReadMode, sql string, args ...any) error {
	var name string
	var n int64
	return store.ReadEach(ctx, db, mode, sql, args, []any{&name, &n}, func() error {
		t.add(name, n)
		return nil
	})
}

// Totals counts all that a tenant, or record.AllTenants, has.
func (s *Store) Totals(ctx context.Context, tenant string) (Totals, error) {
	t := Totals{ByType: map[aep.Type]int64{}}
	tenants, err := store.TenantsInView(ctx, s.db, tenant)
	if err == nil {
		err = t.addRows(ctx, s.db, store.Lookup, `SELECT name, sum(n)::bigint FROM totals WHERE tenant = ANY ($1) GROUP BY name`, tenants)
	}
	return t, err
}

// TotalsWithin counts the events whose time is in a window, and the sessions and workflows that started in it. It takes
// the whole hours from their counts, the whole seconds at its ends from theirs, and only what is left from the events.
func (s *Store) TotalsWithin(ctx context.Context, tenant string, w store.Window) (Totals, error) {
	t := Totals{ByType: map[aep.Type]int64{}}
	hours, ends := w.Split(time.Hour)
	err := s.snapshot(ctx, tenant, func(view *snapshot) error {
		for _, end := range ends {
			if err := s.addSeconds(ctx, view, end, &t); err != nil {
				return err
			}
		}
		return t.addRows(ctx, view.tx, store.Survey, `
			SELECT type, sum(n)::bigint FROM hourly_counts WHERE tenant = ANY ($1) AND hour >= $2 AND hour < $3 GROUP BY type`,
			view.tenants, hours.Since, hours.Until)
	})
	return t, err
}

func (s *Store) addSeconds(ctx context.Context, view *snapshot, w store.Window, t *Totals) error {
	if w.Empty() {
		return nil
	}
	whole, ends := w.Split(time.Second)
	var inUse [len(ends)]bool
	if err := view.eachCell(ctx, Query{Series: secondsSeries, Window: w}, func(_ string, cell rollup.Cell, counts []byte) error {
		part, _ := strconv.ParseInt(cell.Labels[0], 10, 64) // it was written as a number
		first := cell.Hour.Time().Unix() + part*secondsInCell
		return rollup.EachEncoded(counts, func(slot rollup.Slot, n int64) {
			second := first + int64(slot/slotsPerSecond)
			if whole.Since.Unix() <= second && second < whole.Until.Unix() {
				t.add(countedNames[slot%slotsPerSecond], n)
			}
			for i, end := range ends {
				inUse[i] = inUse[i] || second == end.Since.Unix()
			}
		})
	}); err != nil {
		return err
	}
	for i, end := range ends {
		if !inUse[i] || end.Empty() {
			continue
		}
		if err := s.addEach(ctx, view, end, t); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) addEach(ctx context.Context, view *snapshot, w store.Window, t *Totals) error {
	if err := s.events.In(view.tx).Within(ctx, view.tenants, w, func(e *block.Event) { t.add(string(e.Type), 1) }); err != nil {
		return err
	}
	return summaries.EachStart(ctx, view.tx, view.tenants, w, func(start summaries.Start) {
		for name := range namesOf(start) {
			t.add(name, 1)
		}
	})
}

// ProjectEvents counts the stored events of a project, for a tenant or record.AllTenants.
func (s *Store) ProjectEvents(ctx context.Context, project, tenant string) (n int, err error) {
	err = s.db.Pool().QueryRow(ctx, `SELECT coalesce(sum(n), 0)::bigint FROM totals WHERE project = $1 AND $2 IN (tenant, $3)`,
		project, tenant, record.AllTenants).Scan(&n)
	return n, err
}

// TenantTotals counts what one tenant has stored.
type TenantTotals struct {
	Tenant                      string
	Events, Sessions, Workflows int64
}

// Tenants lists, by name, the tenants in view that have a key or stored events.
func (s *Store) Tenants(ctx context.Context, tenant string) ([]TenantTotals, error) {
	stored, err := store.TenantsInView(ctx, s.db, tenant)
	if err != nil {
		return nil, err
	}
	return store.ReadAll(ctx, s.db, store.Lookup, `
		SELECT tenant, coalesce(sum(n) FILTER (WHERE project <> ''), 0)::bigint,
			coalesce(sum(n) FILTER (WHERE name = $4), 0)::bigint, coalesce(sum(n) FILTER (WHERE name = $5), 0)::bigint
		FROM (
			SELECT tenant, project, name, n FROM totals WHERE tenant = ANY ($1)
			UNION ALL
			SELECT tenant, '', '', 0 FROM api_keys WHERE revoked_at IS NULL AND $2 IN (tenant, $3)
		) t GROUP BY tenant ORDER BY tenant`,
		[]any{stored, tenant, record.AllTenants, countSessions, countWorkflows},
		func(t *TenantTotals) []any { return []any{&t.Tenant, &t.Events, &t.Sessions, &t.Workflows} })
}

// TenantsWithoutProject lists the other tenants that have events in the built-in project, and no retention there.
func (s *Store) TenantsWithoutProject(ctx context.Context) ([]string, error) {
	rows, _ := s.db.Pool().Query(ctx, `
		SELECT t.tenant FROM totals t JOIN projects p ON p.id = t.project AND p.tenant <> t.tenant
		WHERE t.tenant NOT IN (SELECT tenant FROM default_project_retentions)
		GROUP BY 1 HAVING sum(n) > 0 ORDER BY 1`)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
