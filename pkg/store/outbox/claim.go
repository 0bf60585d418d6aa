package outbox

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// claimed is an attempt that has yet to be given its event.
type claimed struct {
	Attempt
	key record.Key
	// seq is 0 if it is not known.
	seq zeronull.Int8
}

// ClaimDeliveries takes up to limit due deliveries from every other caller, until
// they are finished or lease has passed. It drops those whose event is being erased.
func (o *Outbox) ClaimDeliveries(ctx context.Context, w settings.Webhook, limit int, lease time.Duration) ([]Attempt, error) {
	rows, _ := o.db.Pool().Query(ctx, `
		UPDATE webhook_deliveries SET attempts = attempts + 1, first_attempt_at = coalesce(first_attempt_at, now()),
			due_at = now() + $3::interval, updated_at = now()
		WHERE id = ANY (ARRAY(SELECT id FROM webhook_deliveries WHERE webhook_id = $1 AND due_at <= now() ORDER BY due_at LIMIT $2 FOR UPDATE SKIP LOCKED))
		RETURNING id, attempts, attempts - earlier_attempts - 1, now() - first_attempt_at, event_type, session_id, event_hash, event_seq, notice::json`,
		w.ID, limit, lease)
	claims, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (c claimed, err error) {
		err = row.Scan(&c.DeliveryID, &c.Number, &c.Retries, &c.Elapsed, &c.EventType, &c.SessionID, &c.key, &c.seq, &c.Notice)
		return c, err
	})
	if err != nil || len(claims) == 0 {
		return nil, err
	}
	var attempts []Attempt
	claims = slices.DeleteFunc(claims, func(c claimed) bool {
		if c.Notice != nil {
			attempts = append(attempts, c.Attempt)
		}
		return c.Notice != nil
	})
	if len(claims) == 0 {
		return attempts, nil
	}
	found, err := o.eventsOf(ctx, w.Tenant, claims)
	if err != nil {
		return nil, err
	}

	var dropped []uuid.UUID
	for i, c := range claims {
		if found[i] == nil {
			dropped = append(dropped, c.DeliveryID)
			continue
		}
		c.EventID, c.Event = found[i].ID, found[i].JSON
		if w.Format == settings.FormatSlack || c.EventType != string(found[i].Type) {
			c.About, err = o.about(ctx, w.Tenant, found[i], c.EventType == SessionFailed)
			if err != nil {
				return nil, err
			}
		}
		attempts = append(attempts, c.Attempt)
	}
	if len(dropped) > 0 {
		_, err = o.db.Pool().Exec(ctx, `DELETE FROM webhook_deliveries WHERE id = ANY ($1)`, dropped)
	}
	return attempts, err
}

// eventsOf has nil for an event that is gone or that an erasure covers.
func (o *Outbox) eventsOf(ctx context.Context, tenant string, claims []claimed) ([]*record.Record, error) {
	sought := store.Column(claims, func(c claimed) events.Sought {
		return events.Sought{In: summaries.Ref{Kind: summaries.Session, Tenant: tenant, ID: c.SessionID}, Key: c.key}
	})
	copies, err := events.New(o.db).Find(ctx, sought)
	if err != nil {
		return nil, err
	}
	found := make([]*record.Record, len(claims))
	for i, c := range claims {
		for _, e := range copies[sought[i]] {
			if c.seq == 0 || int64(c.seq) == e.Seq {
				found[i] = e.Record
			}
		}
	}
	erased, err := store.FindErased(ctx, o.db, slices.DeleteFunc(slices.Clone(found), func(r *record.Record) bool { return r == nil }))
	for i, r := range found {
		if erased[r] {
			found[i] = nil
		}
	}
	return found, err
}
