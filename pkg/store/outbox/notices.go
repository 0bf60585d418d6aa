package outbox

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// Audience is a tenant's enabled webhooks that have some ids, or without ids those that ask for a type.
type Audience struct {
	Tenant     string
	WebhookIDs []string
	Type       string
}

// QueueNotice queues what an alert has to tell. The statement returns each delivery's webhook and id.
func QueueNotice(batch *pgx.Batch, to Audience, n aep.Notice) *pgx.QueuedQuery {
	text, _ := json.Marshal(n) // its texts are UTF-8, and its numbers finite
	return batch.Queue(`
		INSERT INTO webhook_deliveries (webhook_id, event_hash, session_id, event_type, notice)
		SELECT id, '00000000-0000-0000-0000-000000000000', '', $4, $5 FROM webhooks
		WHERE tenant = $1 AND enabled AND CASE WHEN cardinality($2::text[]) > 0 THEN id = ANY ($2) ELSE $3 = ANY (event_types) END
		RETURNING webhook_id, id`, to.Tenant, to.WebhookIDs, to.Type, n.Type, string(text))
}

// SendTest queues a notice as a test.
func (o *Outbox) SendTest(ctx context.Context, to Audience, n aep.Notice) (queued []aep.QueuedDelivery, err error) {
	n.Type, n.Time = aep.NoticeTest, time.Now().UTC()
	batch := &pgx.Batch{}
	QueueNotice(batch, to, n).Query(func(rows pgx.Rows) error {
		var webhook string
		var id uuid.UUID
		_, err := pgx.ForEachRow(rows, []any{&webhook, &id}, func() error {
			queued = append(queued, aep.QueuedDelivery{WebhookID: webhook, DeliveryID: DeliveryID(id)})
			return nil
		})
		return err
	})
	ctx, cancel := context.WithTimeout(ctx, store.ReadTimeout)
	defer cancel()
	err = o.db.Pool().SendBatch(ctx, batch).Close()
	return queued, err
}
