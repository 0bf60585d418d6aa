package store

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// source lists the events that a removal is to delete, in the order of an index.
type source struct {
	// sql takes a cursor as $1 to $3, a limit as $4, and then args.
	sql  string
	args []any
}

// cursor is a place in a source: in which project or session, and where in it.
type cursor struct {
	group string
	time  time.Time
	seq   int64
}

var firstCursor = cursor{time: AllTime.Since, seq: math.MinInt64}

// victim is an event that is to be deleted.
type victim struct {
	cursor
	key, session, trace record.Key
	bytes               int
}

// octet_length reads only a value's header.
const victimColumns = `e.seq, e.key, e.session_key, e.trace_key, octet_length(e.body)`

func (s source) page(ctx context.Context, tx pgx.Tx, after cursor, limit int) ([]victim, error) {
	rows, _ := tx.Query(ctx, s.sql, slices.Concat([]any{after.group, after.time, after.seq, limit}, s.args)...)
	return pgx.CollectRows(rows, scanVictim)
}

func scanVictim(row pgx.CollectableRow) (v victim, err error) {
	err = row.Scan(&v.group, &v.time, &v.seq, &v.key, &v.session, &v.trace, &v.bytes)
	return v, err
}

// Expired returns a removal of the events that a project's tenant sent through it before cutoff.
func (s *Store) Expired(tenant, project string, cutoff time.Time) *Removal {
	removal := s.newRemoval(tenant, source{`
		SELECT $1::text, received_at, ` + victimColumns + ` FROM events e
		WHERE tenant = $5 AND project = $6 AND received_at >= $2 AND received_at < $7 AND (received_at, seq) > ($2, $3)
		ORDER BY received_at, seq LIMIT $4`, []any{tenant, project, cutoff}})
	removal.reach = &reach{project: project, cutoff: cutoff}
	return removal
}

// CountExpired counts what Expired would delete.
func (s *Store) CountExpired(ctx context.Context, tenant, project string, cutoff time.Time) (n int64, err error) {
	err = s.pool.QueryRow(ctx, `SELECT count(*) FROM events WHERE tenant = $1 AND project = $2 AND received_at < $3`,
		tenant, project, cutoff).Scan(&n)
	return n, err
}

// Erased returns a removal of the stored events that an erasure covers.
func (s *Store) Erased(e record.Erasure) *Removal {
	var from source
	var all *reach
	switch e.Scope {
	case record.ScopeSession:
		from = source{`
			SELECT $1::text, time, ` + victimColumns + ` FROM events e
			WHERE session_key = $5 AND (time, seq) > ($2, $3) AND received_at < $6
			ORDER BY time, seq LIMIT $4`, []any{e.Key(), e.Cutoff}}
	case record.ScopeWorkflow:
		from = source{`
			SELECT m.session_id, e.time, ` + victimColumns + `
			FROM (SELECT session_id FROM workflow_sessions WHERE tenant = $5 AND trace_id = $6 AND session_id >= $1 ORDER BY 1) m,
			LATERAL (SELECT key FROM sessions WHERE id = m.session_id AND tenant = $5 LIMIT 1) s,
			LATERAL (
				SELECT * FROM events WHERE session_key = s.key AND trace_key = $7 AND received_at < $8
				AND (time, seq) > (CASE WHEN m.session_id = $1 THEN $2::timestamptz ELSE '-infinity' END, $3)
				ORDER BY time, seq LIMIT $4
			) e ORDER BY m.session_id, e.time, e.seq LIMIT $4`, []any{e.Tenant, e.Subject, e.Key(), e.Cutoff}}
	case record.ScopeTenant:
		all = &reach{cutoff: e.Cutoff}
		from = source{`
			SELECT project, received_at, ` + victimColumns + ` FROM events e
			WHERE tenant = $5 AND (project, received_at) >= ($1, $2) AND (project, received_at, seq) > ($1, $2, $3) AND received_at < $6
			ORDER BY project, received_at, seq LIMIT $4`, []any{e.Tenant, e.Cutoff}}
	}
	removal := s.newRemoval(e.Tenant, from)
	removal.erasure, removal.reach = e.ID, all
	return removal
}

// only returns a removal of those of the given events that an erasure covers.
func (s *Store) only(keys []record.Key, e record.Erasure) *Removal {
	removal := s.newRemoval(e.Tenant, source{`
		SELECT $1::text, time, ` + victimColumns + ` FROM events e
		WHERE key = ANY($5) AND received_at < $6 AND (time, seq) > ($2, $3)
		ORDER BY time, seq LIMIT $4`, []any{keys, e.Cutoff}})
	removal.erasure = e.ID
	return removal
}
