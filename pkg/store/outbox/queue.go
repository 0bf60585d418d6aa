package outbox

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// What a webhook can ask for besides the event types.
const (
	// EveryEvent stands for all event types, but not for the two below, nor for alerts.
	EveryEvent     = "*"
	SessionFailed  = "session.failed"
	SessionStalled = "session.stalled"
)

// listener is an enabled webhook.
type listener struct {
	id     string
	types  []string
	filter filter.Filter
}

func (l listener) asksFor(name string) bool { return slices.Contains(l.types, name) }

// Wanted has the enabled webhooks of some tenants.
type Wanted map[string][]listener

// QueueWanted returns those of some tenants, which are there once the batch has been sent.
func QueueWanted(batch *pgx.Batch, tenants []string) Wanted {
	wanted := Wanted{}
	batch.Queue(`SELECT tenant, id, event_types, filters FROM webhooks WHERE tenant = ANY ($1) AND enabled`, tenants).Query(func(rows pgx.Rows) error {
		var tenant string
		var l listener
		var given aep.Filter
		_, err := pgx.ForEachRow(rows, []any{&tenant, &l.id, &l.types, &given}, func() error {
			l.filter, _ = filter.Of(given) // it was checked when it was stored
			wanted[tenant] = append(wanted[tenant], l)
			return nil
		})
		return err
	})
	return wanted
}

// Has reports whether a tenant asks for a type by its name.
func (w Wanted) Has(tenant, name string) bool {
	return slices.ContainsFunc(w[tenant], func(l listener) bool { return l.asksFor(name) })
}

// queued is a delivery of an event. That has no id until the first attempt has read it, if it stands for a session.
type queued struct {
	webhook, session, name string
	eventID                *string
	key                    record.Key
	seq                    int64
}

// QueueEvents queues deliveries for new events, but for imported ones. A filter goes by an event's run as it is with them.
func (w Wanted) QueueEvents(batch *pgx.Batch, stored []*events.Event, runOf func(*events.Event) *summaries.Summary) {
	if len(w) == 0 {
		return
	}
	var deliveries []queued
	for _, e := range stored {
		for _, l := range w[e.Tenant] {
			if !e.Imported && (l.asksFor(string(e.Type)) || l.asksFor(EveryEvent)) && runOf(e).Matches(l.filter) {
				deliveries = append(deliveries, queued{l.id, e.SessionID, string(e.Type), &e.ID, e.Keys[0], e.Seq})
			}
		}
	}
	queue(batch, deliveries)
}

// QueueSettled queues session.failed and session.stalled. A filter chooses sessions as it does in their list.
func (o *Outbox) QueueSettled(ctx context.Context, tx store.Tx, batch *pgx.Batch, settled []summaries.Settled) error {
	if len(settled) == 0 {
		return nil
	}
	first := &pgx.Batch{}
	wanted := QueueWanted(first, store.Column(settled, func(s summaries.Settled) string { return s.Tenant }))
	if err := tx.Send(ctx, first); err != nil {
		return err
	}
	for tenant, listeners := range wanted {
		for _, l := range listeners {
			heard, err := o.heardBy(ctx, tx, l, tenant, settled)
			if err != nil {
				return err
			}
			queue(batch, store.Column(heard, func(s summaries.Settled) queued {
				return queued{webhook: l.id, session: s.SessionID, name: nameOf(s), key: s.Alert.Key, seq: s.Alert.Seq}
			}))
		}
	}
	return nil
}

func (o *Outbox) heardBy(ctx context.Context, tx store.Tx, l listener, tenant string, settled []summaries.Settled) ([]summaries.Settled, error) {
	heard := slices.DeleteFunc(slices.Clone(settled), func(s summaries.Settled) bool { return s.Tenant != tenant || !l.asksFor(nameOf(s)) })
	if len(heard) == 0 || l.filter.IsZero() {
		return heard, nil
	}
	keyOf := func(s summaries.Settled) record.Key { return record.SessionKey(tenant, s.SessionID) }
	chosen, err := summaries.New(o.db).SessionsAmong(ctx, tx, summaries.Choice{Tenant: tenant, Filter: l.filter}, store.Column(heard, keyOf))
	return slices.DeleteFunc(heard, func(s summaries.Settled) bool { return !slices.Contains(chosen, keyOf(s)) }), err
}

func nameOf(s summaries.Settled) string {
	if s.Status == run.Failed {
		return SessionFailed
	}
	return SessionStalled
}

func queue(batch *pgx.Batch, deliveries []queued) {
	if len(deliveries) == 0 {
		return
	}
	batch.Queue(`
		INSERT INTO webhook_deliveries (webhook_id, event_hash, event_seq, event_type, event_id, session_id)
		SELECT * FROM unnest($1::text[], $2::uuid[], $3::bigint[], $4::text[], $5::text[], $6::text[])`,
		store.Column(deliveries, func(d queued) string { return d.webhook }),
		store.Column(deliveries, func(d queued) record.Key { return d.key }),
		store.Column(deliveries, func(d queued) int64 { return d.seq }),
		store.Column(deliveries, func(d queued) string { return d.name }),
		store.Column(deliveries, func(d queued) *string { return d.eventID }),
		store.Column(deliveries, func(d queued) string { return d.session }))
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
