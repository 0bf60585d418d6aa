package store

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// rowColumns are what a summary needs of an event, short of reading its JSON.
const rowColumns = `e.key, e.session_key, e.trace_key, e.time, e.began_at, e.seq, e.received_at, e.type, e.has_role, e.has_parent, e.project, e.operation`

func scanRow(result pgx.CollectableRow, tenant string) (*eventRow, error) {
	row := &eventRow{Record: &record.Record{Tenant: tenant}}
	var code int
	var operation *record.Key
	err := result.Scan(&row.key, &row.session, &row.trace, &row.Time, &row.began, &row.seq, &row.Received, &code,
		&row.hasRole, &row.hasParent, &row.Project, &operation)
	row.partition = int32(row.seq % config.MaxPartitions) // see nextSeq
	if row.Type, row.hasOperation = aep.Types[code], operation != nil; row.hasOperation {
		row.operation = *operation
	}
	return row, err
}

// summaryState is a row of sessions or workflows, as far as a removal needs it.
type summaryState struct {
	key          record.Key
	id           string
	events       int64
	witnesses    []int64 // by seq
	hasParent    bool
	since, until time.Time
}

// readSummaries returns the sessions and workflows of the victims, by key, and
// ends its queries with locking.
func readSummaries(ctx context.Context, tx pgx.Tx, victims []victim, ids map[record.Key]string, locking string) (map[record.Key]*summaryState, error) {
	states := map[record.Key]*summaryState{}
	batch := &pgx.Batch{}
	queue := func(table, more string, owner func(victim) record.Key) {
		var keys []record.Key
		for _, v := range victims {
			if key := owner(v); states[key] == nil {
				states[key], keys = &summaryState{key: key, id: ids[key]}, append(keys, key)
			}
		}
		slices.SortFunc(keys, func(a, b record.Key) int { return bytes.Compare(a[:], b[:]) })
		// A key implies its tenant, and naming that would offer the planner a worse index.
		batch.Queue(`
			SELECT t.* FROM unnest($1::uuid[], $2::text[]) u (key, id), LATERAL (
				SELECT key, event_count, started_at, updated_at,
					ARRAY[started_seq, updated_seq, active_seq, heard_seq, seq, CASE WHEN tasks_ended > 0 THEN ended_seq ELSE 0 END`+more+`
				FROM `+table+` WHERE id = u.id AND key = u.key LIMIT 1 `+locking+`
			) t`, keys, Column(keys, func(key record.Key) string { return ids[key] }),
		).Query(func(rows pgx.Rows) error {
			var s summaryState
			_, err := pgx.ForEachRow(rows, []any{&s.key, &s.events, &s.since, &s.until, &s.witnesses, &s.hasParent}, func() error {
				s.id = ids[s.key]
				*states[s.key] = s
				return nil
			})
			return err
		})
	}
	queue(sessionTable.name, `, coalesce(role_seq, 0), coalesce(parent_seq, 0)], parent_id IS NOT NULL`, func(v victim) record.Key { return v.session })
	queue(workflowTable.name, `], false`, func(v victim) record.Key { return v.trace })
	return states, tx.SendBatch(ctx, batch).Close()
}

// subtractSummaries takes deleted rows out of their sessions and workflows, and
// returns how many sessions that ended. It is the one place where a removal
// changes or deletes a row of either table.
func subtractSummaries(ctx context.Context, tx pgx.Tx, rows []*eventRow, ids map[record.Key]string, changes counts) (sessionsGone int64, err error) {
	victims := Column(rows, func(row *eventRow) victim { return victim{session: row.session, trace: row.trace} })
	states, err := readSummaries(ctx, tx, victims, ids, "FOR UPDATE")
	if err != nil {
		return 0, err
	}
	for _, row := range rows {
		row.SessionID, row.TraceID = ids[row.session], ids[row.trace]
	}
	// A session's lock also guards its memberships.
	if err := deleteMemberships(ctx, tx, rows, states); err != nil {
		return 0, err
	}
	if sessionsGone, err = sessionTable.subtract(ctx, tx, rows, states, changes); err != nil {
		return 0, err
	}
	_, err = workflowTable.subtract(ctx, tx, rows, states, changes)
	return sessionsGone, err
}

// deleteMemberships looks for a survivor from the latest end, since removals go from the earliest.
func deleteMemberships(ctx context.Context, tx pgx.Tx, rows []*eventRow, states map[record.Key]*summaryState) error {
	pairs := map[[2]record.Key]*eventRow{}
	for _, row := range rows {
		pairs[[2]record.Key{row.session, row.trace}] = row
	}
	rows = slices.Collect(maps.Values(pairs))
	_, err := tx.Exec(ctx, `
		WITH ended AS MATERIALIZED (
			SELECT * FROM unnest($2::text[], $3::text[], $4::uuid[], $5::uuid[], $6::timestamptz[], $7::timestamptz[])
				u (session_id, trace_id, session, trace, since, until)
			WHERE (SELECT true FROM events WHERE session_key = u.session AND trace_key = u.trace AND time BETWEEN u.since AND u.until
				ORDER BY time DESC, seq DESC LIMIT 1) IS NULL
		)
		DELETE FROM workflow_sessions WHERE ctid = ANY(ARRAY(
			SELECT (SELECT ctid FROM workflow_sessions WHERE tenant = $1 AND trace_id = u.trace_id AND session_id = u.session_id) FROM ended u))`,
		rows[0].Tenant,
		Column(rows, func(row *eventRow) string { return row.SessionID }),
		Column(rows, func(row *eventRow) string { return row.TraceID }),
		Column(rows, func(row *eventRow) record.Key { return row.session }),
		Column(rows, func(row *eventRow) record.Key { return row.trace }),
		Column(rows, func(row *eventRow) time.Time { return states[row.trace].since }),
		Column(rows, func(row *eventRow) time.Time { return states[row.trace].until }))
	return err
}

// subtract deletes the summaries that are left empty, recounts those that lost
// a witness, and lowers the counts of the rest.
func (t summaryTable) subtract(ctx context.Context, tx pgx.Tx, rows []*eventRow, states map[record.Key]*summaryState, changes counts) (gone int64, err error) {
	lostWitness := map[record.Key]bool{}
	for _, row := range rows {
		if key, _ := t.owner(row); slices.Contains(states[key].witnesses, row.seq) {
			lostWitness[key] = true
		}
	}
	tenant := rows[0].Tenant
	deltas, byKey := t.deltas(rows)
	var emptied, lowered []*delta
	var unsettled []*summaryState
	for _, d := range deltas {
		state := states[d.key]
		switch {
		case d.events == state.events:
			emptied = append(emptied, d)
			changes.addSummaries(t.name, d, -1)
		case lostWitness[d.key]:
			unsettled = append(unsettled, state)
		default:
			lowered = append(lowered, d)
			continue
		}
		if state.hasParent {
			changes.addSummaries(totalSubagentSessions, d, -1)
		}
	}
	recounted, err := t.recount(ctx, tx, tenant, unsettled)
	if err != nil {
		return 0, err
	}
	for _, d := range recounted {
		if states[d.key].hasParent && d.namesParent != nil {
			changes.addSummaries(totalSubagentSessions, byKey[d.key], 1)
		}
	}

	batch := &pgx.Batch{}
	batch.Queue(`DELETE FROM `+t.name+` t USING unnest($1::uuid[], $2::text[]) u (key, id) WHERE t.id = u.id AND t.key = u.key`,
		Column(emptied, func(d *delta) record.Key { return d.key }), Column(emptied, func(d *delta) string { return d.id }))
	batch.Queue(t.lower, t.arguments(lowered)...)
	batch.Queue(t.replace, t.arguments(recounted)...)
	return int64(len(emptied)), tx.SendBatch(ctx, batch).Close()
}

// The queries for the events of summaries u. Events have no index by trace, so
// a workflow's are reached through its sessions.
const (
	summariesToRecount = `SELECT ` + rowColumns + ` FROM unnest($1::uuid[], $2::text[], $3::text[], $4::timestamptz[], $5::timestamptz[]) u (key, id, tenant, since, until), `
	sessionEvents      = summariesToRecount + `LATERAL (SELECT * FROM events WHERE session_key = u.key OFFSET 0) e`
	workflowEvents     = summariesToRecount + ofWorkflows
	ofWorkflows        = `
		LATERAL (SELECT session_id FROM workflow_sessions WHERE tenant = u.tenant AND trace_id = u.id OFFSET 0) m,
		LATERAL (SELECT key FROM sessions WHERE id = m.session_id AND tenant = u.tenant LIMIT 1) s,
		LATERAL (SELECT * FROM events WHERE session_key = s.key AND trace_key = u.key AND time BETWEEN u.since AND u.until OFFSET 0) e`
)

// recount sums up stored events as Append does new ones, holding only the witnesses in memory.
func (t summaryTable) recount(ctx context.Context, tx pgx.Tx, tenant string, states []*summaryState) ([]*delta, error) {
	if len(states) == 0 {
		return nil, nil
	}
	byKey := make(map[record.Key]*delta, len(states))
	for _, s := range states {
		byKey[s.key] = &delta{key: s.key, id: s.id}
	}
	result, _ := tx.Query(ctx, t.events,
		Column(states, func(s *summaryState) record.Key { return s.key }),
		Column(states, func(s *summaryState) string { return s.id }),
		slices.Repeat([]string{tenant}, len(states)),
		Column(states, func(s *summaryState) time.Time { return s.since }),
		Column(states, func(s *summaryState) time.Time { return s.until }))
	defer result.Close()
	for result.Next() {
		row, err := scanRow(result, tenant)
		if err != nil {
			return nil, err
		}
		key, _ := t.owner(row)
		byKey[key].add(row)
	}
	if err := result.Err(); err != nil {
		return nil, err
	}
	deltas := slices.Collect(maps.Values(byKey))
	return deltas, readTexts(ctx, tx, deltas)
}

// readTexts fills in the witnesses that a summary takes text from.
func readTexts(ctx context.Context, tx pgx.Tx, deltas []*delta) error {
	wanted := map[record.Key]*eventRow{}
	for _, d := range deltas {
		if d.events == 0 {
			return errSummaryWrong
		}
		for _, row := range [...]*eventRow{d.earliest, d.latest, d.namesParent, d.namesRole} {
			if row != nil {
				wanted[row.key] = row
			}
		}
	}
	rows, _ := tx.Query(ctx, `SELECT key, body FROM events WHERE key = ANY($1)`, slices.Collect(maps.Keys(wanted)))
	var key record.Key
	var body eventJSON
	_, err := pgx.ForEachRow(rows, []any{&key, &body}, func() error {
		row, h := wanted[key], body.header()
		row.Source, row.TimeText, row.TraceID, row.ParentSessionID, row.Role = h.Source, h.TimeText, h.TraceID, h.ParentSessionID, h.Role
		return nil
	})
	return err
}

var errSummaryWrong = errors.New("a summary counts events that are not stored; were some deleted by hand?")
