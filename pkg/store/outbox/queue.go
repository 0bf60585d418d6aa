package outbox

import (
	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// What a webhook can ask for besides the event types.
const (
	// EveryEvent stands for all event types, but not for the two below.
	EveryEvent     = "*"
	SessionFailed  = "session.failed"
	SessionStalled = "session.stalled"
)

// Wanted has the pairs of a tenant and a type that it has a webhook for.
type Wanted map[[2]string]bool

// QueueWanted returns those of some tenants, which are there once the batch has been sent.
func QueueWanted(batch *pgx.Batch, tenants []string) Wanted {
	wanted := Wanted{}
	batch.Queue(`SELECT tenant, unnest(event_types) FROM webhooks WHERE tenant = ANY ($1) AND enabled`, tenants).Query(func(rows pgx.Rows) error {
		var pair [2]string
		_, err := pgx.ForEachRow(rows, []any{&pair[0], &pair[1]}, func() error {
			wanted[pair] = true
			return nil
		})
		return err
	})
	return wanted
}

// Has reports whether a tenant asks for a type by its name.
func (w Wanted) Has(tenant, name string) bool { return w[[2]string{tenant, name}] }

// notice is what a delivery is queued for. Its event has no id until the first attempt has read it.
type notice struct {
	tenant, session, name string
	eventID               *string
	key                   record.Key
	seq                   int64
}

// QueueEvents queues deliveries for new events, but for imported ones.
func (w Wanted) QueueEvents(batch *pgx.Batch, stored []*events.Event) {
	if len(w) == 0 {
		return
	}
	var notices []notice
	for _, e := range stored {
		if !e.Imported && (w.Has(e.Tenant, string(e.Type)) || w.Has(e.Tenant, EveryEvent)) {
			notices = append(notices, notice{e.Tenant, e.SessionID, string(e.Type), &e.ID, e.Keys[0], e.Seq})
		}
	}
	queue(batch, notices, EveryEvent)
}

// QueueAlerts queues session.failed and session.stalled.
func QueueAlerts(batch *pgx.Batch, settled []summaries.Settled) {
	queue(batch, store.Column(settled, func(s summaries.Settled) notice {
		name := SessionStalled
		if s.Status == run.Failed {
			name = SessionFailed
		}
		return notice{tenant: s.Tenant, session: s.SessionID, name: name, key: s.Alert.Key, seq: s.Alert.Seq}
	}), "")
}

// queue makes a delivery for each webhook that asks for a notice's name, or for orName.
func queue(batch *pgx.Batch, notices []notice, orName string) {
	if len(notices) == 0 {
		return
	}
	batch.Queue(`
		INSERT INTO webhook_deliveries (webhook_id, event_hash, event_seq, event_type, event_id, session_id)
		SELECT w.id, u.key, u.seq, u.type, u.id, u.session
		FROM unnest($1::text[], $2::uuid[], $3::bigint[], $4::text[], $5::text[], $6::text[]) WITH ORDINALITY u (tenant, key, seq, type, id, session, place)
		JOIN webhooks w ON w.tenant = u.tenant AND w.enabled AND w.event_types && ARRAY[u.type, $7]
		ORDER BY u.place`,
		store.Column(notices, func(n notice) string { return n.tenant }),
		store.Column(notices, func(n notice) record.Key { return n.key }),
		store.Column(notices, func(n notice) int64 { return n.seq }),
		store.Column(notices, func(n notice) string { return n.name }),
		store.Column(notices, func(n notice) *string { return n.eventID }),
		store.Column(notices, func(n notice) string { return n.session }), orName)
}

// QueueRemoval deletes the deliveries of removed events. Their sessions must be locked, so that none is queued meanwhile.
func QueueRemoval(batch *pgx.Batch, removed []*events.Event) {
	batch.Queue(`
		DELETE FROM webhook_deliveries USING unnest($1::uuid[], $2::bigint[], $3::text[]) u (key, seq, session)
		WHERE event_hash = key AND session_id = session AND coalesce(event_seq, seq) = seq AND EXISTS (SELECT FROM webhook_deliveries)`,
		store.Column(removed, func(e *events.Event) record.Key { return e.Keys[0] }),
		store.Column(removed, func(e *events.Event) int64 { return e.Seq }),
		store.Column(removed, func(e *events.Event) string { return e.SessionID }))
}
