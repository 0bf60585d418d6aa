package store

import (
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// What a webhook can ask for besides the event types.
const (
	// EveryEvent stands for all event types, but not for the two below.
	EveryEvent     = "*"
	SessionFailed  = "session.failed"
	SessionStalled = "session.stalled"
)

// wantedTypes lists pairs of a tenant among $4 and a type that it has a webhook
// for. Without any, a batch pays for no more than this.
const wantedTypes = `(
	SELECT array_agg(ARRAY[tenant, type]) FROM webhooks, unnest(event_types) type WHERE tenant = ANY($4) AND enabled)`

func tenantsOf(rows []*eventRow) (tenants []string) {
	for _, r := range rows {
		if len(tenants) == 0 || tenants[len(tenants)-1] != r.Tenant {
			tenants = append(tenants, r.Tenant)
		}
	}
	slices.Sort(tenants)
	return slices.Compact(tenants)
}

// outbox is what the new rows of a batch mean for webhooks.
type outbox struct {
	events []*eventRow
	// ending are the sessions that may fail by these rows, and watched those that may stall after them.
	ending, watched []*delta
	// failedBefore has the ended_seq of those in ending that had failed already.
	failedBefore map[record.Key]int64
}

func newOutbox(rows []*eventRow, pairs [][]string) (o outbox) {
	if len(pairs) == 0 {
		return o
	}
	wanted := map[[2]string]bool{}
	for _, pair := range pairs {
		wanted[[2]string(pair)] = true
	}
	wants := func(row *eventRow, name string) bool { return wanted[[2]string{row.Tenant, name}] }
	for _, row := range rows {
		if wants(row, string(row.Type)) || wants(row, EveryEvent) {
			o.events = append(o.events, row)
		}
	}
	if !slices.ContainsFunc(pairs, func(pair []string) bool { return pair[1] == SessionFailed || pair[1] == SessionStalled }) {
		return o
	}
	deltas, _ := sessionTable.deltas(rows)
	for _, d := range deltas {
		if d.tasksEnded > 0 && wants(d.earliest, SessionFailed) {
			o.ending = append(o.ending, d)
		}
		if wants(d.earliest, SessionStalled) {
			o.watched = append(o.watched, d)
		}
	}
	o.failedBefore = map[record.Key]int64{}
	return o
}

func deltaID(d *delta) string     { return d.id }
func deltaTenant(d *delta) string { return d.earliest.Tenant }

// failedSessions is those of the sessions u that have failed. LIMIT keeps each lookup on its index.
const failedSessions = `LATERAL (SELECT * FROM sessions WHERE id = u.id AND tenant = u.tenant AND ` + StatusColumn + ` = 'failed' LIMIT 1) s`

// queueBefore must be sent before the summaries change.
func (o outbox) queueBefore(batch *pgx.Batch) {
	if len(o.ending) == 0 {
		return
	}
	batch.Queue(`SELECT s.key, s.ended_seq FROM unnest($1::text[], $2::text[]) u (id, tenant), `+failedSessions,
		Column(o.ending, deltaID), Column(o.ending, deltaTenant),
	).Query(func(result pgx.Rows) error {
		var key record.Key
		var seq int64
		_, err := pgx.ForEachRow(result, []any{&key, &seq}, func() error {
			o.failedBefore[key] = seq
			return nil
		})
		return err
	})
}

// queue must be sent after the summaries have changed.
func (o outbox) queue(batch *pgx.Batch) {
	if len(o.events) > 0 {
		batch.Queue(`
			INSERT INTO webhook_deliveries (webhook_id, event_key, event_type, event_id, session_id)
			SELECT w.id, u.key, u.type, u.id, u.session
			FROM unnest($1::text[], $2::uuid[], $3::text[], $4::text[], $5::text[]) WITH ORDINALITY u (tenant, key, type, id, session, place)
			JOIN webhooks w ON w.tenant = u.tenant AND w.enabled AND w.event_types && ARRAY[u.type, '`+EveryEvent+`']
			ORDER BY u.place`,
			Column(o.events, func(row *eventRow) string { return row.Tenant }),
			Column(o.events, func(row *eventRow) record.Key { return row.key }),
			Column(o.events, func(row *eventRow) string { return string(row.Type) }),
			Column(o.events, func(row *eventRow) string { return row.ID }),
			Column(o.events, func(row *eventRow) string { return row.SessionID }))
	}
	o.queueFailures(batch)
	if len(o.watched) > 0 {
		batch.Queue(`
			INSERT INTO watched_sessions AS t SELECT * FROM unnest($1::uuid[], $2::timestamptz[], $3::text[], $4::text[]) ORDER BY 1
			ON CONFLICT (key) DO UPDATE SET heard_at = greatest(t.heard_at, excluded.heard_at)`,
			Column(o.watched, func(d *delta) record.Key { return d.key }),
			Column(o.watched, func(d *delta) time.Time { return d.lastHeard.Received }),
			Column(o.watched, deltaTenant), Column(o.watched, deltaID))
	}
}

// queueFailures counts a session that had failed already only if the batch
// took it through a new task to a new failure.
func (o outbox) queueFailures(batch *pgx.Batch) {
	candidates := slices.DeleteFunc(o.ending, func(d *delta) bool { return o.failedBefore[d.key] != 0 && d.tasksCreated == 0 })
	if len(candidates) == 0 {
		return
	}
	batch.Queue(`
		INSERT INTO webhook_deliveries (webhook_id, event_key, event_type, session_id)
		SELECT w.id, e.key, $4, s.id FROM unnest($1::text[], $2::text[], $3::bigint[]) u (id, tenant, before), `+failedSessions+`,
			LATERAL (SELECT key FROM events WHERE session_key = s.key AND time = s.ended_at AND seq = s.ended_seq LIMIT 1) e, webhooks w
		WHERE s.ended_seq <> u.before AND w.tenant = u.tenant AND w.enabled AND $4 = ANY(w.event_types)`,
		Column(candidates, deltaID), Column(candidates, deltaTenant),
		Column(candidates, func(d *delta) int64 { return o.failedBefore[d.key] }), SessionFailed)
}

// queueOutboxRemoval must be sent once the sessions of the deleted rows are
// locked, when no Append can add a delivery for one of them any more.
func queueOutboxRemoval(batch *pgx.Batch, rows []*eventRow) {
	batch.Queue(`DELETE FROM webhook_deliveries WHERE event_key = ANY($1)`, Column(rows, func(row *eventRow) record.Key { return row.key }))
	batch.Queue(`
		DELETE FROM watched_sessions w WHERE key = ANY($1)
		AND (SELECT true FROM sessions WHERE id = w.id AND tenant = w.tenant) IS NULL`,
		Column(rows, func(row *eventRow) record.Key { return row.session }))
}
