package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// Totals counts what is stored.
type Totals struct {
	Events int64
	// ByType leaves out the types that have no events.
	ByType                                map[aep.Type]int64
	Sessions, SubagentSessions, Workflows int64
}

// collect adds up rows of a name, as in the totals table, and an amount.
func (t *Totals) collect(rows pgx.Rows) error {
	t.ByType = map[aep.Type]int64{}
	var name string
	var n int64
	_, err := pgx.ForEachRow(rows, []any{&name, &n}, func() error {
		switch {
		case name == totalSessions:
			t.Sessions += n
		case name == totalSubagentSessions:
			t.SubagentSessions += n
		case name == totalWorkflows:
			t.Workflows += n
		case n != 0:
			t.Events += n
			t.ByType[aep.Type(name)] += n
		}
		return nil
	})
	return err
}

// Totals counts all that a tenant, or record.AllTenants, has.
func (s *Store) Totals(ctx context.Context, tenant string) (t Totals, err error) {
	var args arguments
	sql := `SELECT name, sum(n)::bigint FROM totals WHERE ` + args.ofTenant(tenant) + ` GROUP BY name`
	err = s.read(ctx, Lookup, sql, args, t.collect)
	return t, err
}

// TotalsWithin counts the events whose time is in a window, the sessions that
// started in it, and the workflows that those sessions belong to.
func (s *Store) TotalsWithin(ctx context.Context, tenant string, w Window) (t Totals, err error) {
	if err := s.read(ctx, Lookup, `SELECT`, nil, func(pgx.Rows) error { return nil }); err != nil {
		return t, err
	}
	hours := w.wholeHours()
	args := arguments{w.Since, hours.Since, hours.Until, w.Until, aep.Types}
	ofTenant := args.ofTenant(tenant)
	// Events have no index by time alone, so the two edges are reached through
	// the sessions that overlap them. Workflows are counted by grouping, since a
	// join of two lists can be planned as a loop in a loop.
	sql := `
		WITH overlapping AS MATERIALIZED (
			SELECT key, tenant, id, started_at, updated_at, parent_id FROM sessions
			WHERE ` + ofTenant + ` AND started_at < $4 AND updated_at >= $1
		), started AS (
			SELECT * FROM overlapping WHERE started_at >= $1
		), traces AS (
			SELECT tenant, array_agg(trace_id) FILTER (WHERE trace_id IS NOT NULL) AS ids FROM (
				SELECT tenant, session_id, trace_id FROM workflow_sessions WHERE ` + ofTenant + `
				UNION ALL
				SELECT tenant, id, NULL FROM started
			) m GROUP BY tenant, session_id HAVING bool_or(trace_id IS NULL)
		)
		SELECT type, sum(n)::bigint FROM hourly_counts WHERE ` + ofTenant + ` AND hour >= $2 AND hour < $3 GROUP BY type
		UNION ALL
		SELECT ($5::text[])[type + 1], count(*)
		FROM (VALUES ($1, $2), ($3, $4)) edge (since, until), overlapping s, LATERAL (
			SELECT type FROM events WHERE session_key = s.key AND time >= since AND time < until ORDER BY time, seq
		) e WHERE since < until AND started_at < until AND updated_at >= since GROUP BY type
		UNION ALL
		SELECT '` + totalSessions + `', count(*) FROM started
		UNION ALL
		SELECT '` + totalSubagentSessions + `', count(parent_id) FROM started
		UNION ALL
		SELECT '` + totalWorkflows + `', count(*) FROM (SELECT DISTINCT tenant, id FROM traces, unnest(ids) id) d`
	err = s.read(ctx, survey, sql, args, t.collect)
	return t, err
}

// wholeHours is the part of a window that hourly_counts can answer. If there is
// none it is empty, at the window's end.
func (w Window) wholeHours() Window {
	hours := Window{Since: w.Since.Add(time.Hour - 1).Truncate(time.Hour), Until: w.Until.Truncate(time.Hour)}
	if hours.Since.After(hours.Until) {
		return Window{Since: w.Until, Until: w.Until}
	}
	return hours
}

// ProjectEvents counts the stored events of a project, for a tenant or record.AllTenants.
func (s *Store) ProjectEvents(ctx context.Context, project, tenant string) (n int, err error) {
	err = s.pool.QueryRow(ctx, `SELECT coalesce(sum(n), 0)::bigint FROM totals WHERE project = $1 AND $2 IN (tenant, $3)`,
		project, tenant, record.AllTenants).Scan(&n)
	return n, err
}
