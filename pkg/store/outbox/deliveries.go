// Package outbox owns webhook deliveries: those still to be made, and the log of the rest.
package outbox

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
)

// Outbox reads and writes deliveries.
type Outbox struct{ db *store.Store }

// New returns the outbox of a database.
func New(db *store.Store) *Outbox { return &Outbox{db: db} }

// DeliveryStatus says how a delivery stands.
type DeliveryStatus string

// The statuses of a delivery.
const (
	DeliveryPending DeliveryStatus = "pending"
	DeliverySuccess DeliveryStatus = "success"
	DeliveryFailed  DeliveryStatus = "failed"
)

// Delivery is an entry of a webhook's log.
type Delivery struct {
	ID                   uuid.UUID
	EventID              *string
	EventType, SessionID string
	Status               DeliveryStatus
	Attempts             int
	LastStatusCode       *int
	LastError            *string
	// DueAt is nil once the delivery is finished.
	DueAt                *time.Time
	CreatedAt, UpdatedAt time.Time
}

const deliveryColumns = `id, event_id, event_type, session_id, status, attempts, last_status_code, last_error, due_at, created_at, updated_at`

// Deliveries lists a webhook's log, newest first. An empty status is any.
func (o *Outbox) Deliveries(ctx context.Context, w settings.Webhook, within store.Window, status DeliveryStatus, limit int) ([]Delivery, error) {
	rows, _ := o.db.Pool().Query(ctx, `
		SELECT `+deliveryColumns+`
		FROM webhook_deliveries WHERE webhook_id = $1 AND created_at >= $2 AND created_at < $3 AND $4 IN (status, '')
		ORDER BY created_at DESC LIMIT $5`, w.ID, within.Since, within.Until, status, limit)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Delivery])
}

// Attempt is a claim on a delivery.
type Attempt struct {
	DeliveryID uuid.UUID
	// Number counts the delivery's attempts, from 1.
	Number int
	// Retries and Elapsed count from the first attempt since the delivery was queued or redelivered.
	Retries                       int
	Elapsed                       time.Duration
	EventType, EventID, SessionID string
	Event                         []byte
	// Notice takes the place of an event, for an alert or a test.
	Notice *aep.Notice
	About
}

// AttemptResult is how an attempt ended. StatusCode is 0 if there was no reply.
type AttemptResult struct {
	Attempt
	Status     DeliveryStatus
	StatusCode int
	Error      string
	// RetryIn is the wait of a delivery that stays pending.
	RetryIn time.Duration
}

// FinishAttempt records a result, unless the delivery has been claimed again or redelivered since.
func (o *Outbox) FinishAttempt(ctx context.Context, r AttemptResult) error {
	_, err := o.db.Pool().Exec(ctx, `
		UPDATE webhook_deliveries SET status = $3, last_status_code = nullif($4, 0), last_error = nullif($5, ''), event_id = nullif($6, ''),
			due_at = CASE WHEN $3 = 'pending' THEN now() + $7::interval END, updated_at = now()
		WHERE id = $1 AND attempts = $2 AND earlier_attempts < $2`, r.DeliveryID, r.Number, r.Status, r.StatusCode, r.Error, r.EventID, r.RetryIn)
	return err
}

// queueAgain makes a delivery due now, with all its retries ahead of it.
const queueAgain = `status = 'pending', due_at = now(), first_attempt_at = NULL, earlier_attempts = attempts, updated_at = now()`

// Redeliver queues one delivery again, whatever its status, or returns ErrNotFound.
func (o *Outbox) Redeliver(ctx context.Context, w settings.Webhook, id uuid.UUID) (Delivery, error) {
	return store.OneRow[Delivery](o.db.Pool().Query(ctx, `
		UPDATE webhook_deliveries SET `+queueAgain+` WHERE webhook_id = $1 AND id = $2 RETURNING `+deliveryColumns, w.ID, id))
}

// redeliveryStep is how many rows RedeliverFailed holds locked at a time.
const redeliveryStep = 1000

// RedeliverFailed queues again the failed deliveries that were first queued within
// a window, and returns how many. It goes in steps that have a timeout each, and
// leaves alone those that fail again meanwhile.
func (o *Outbox) RedeliverFailed(ctx context.Context, w settings.Webhook, within store.Window) (queued int, err error) {
	var began *time.Time
	for n := redeliveryStep; n == redeliveryStep; queued += n {
		step, cancel := context.WithTimeout(ctx, store.ReadTimeout)
		err := o.db.Pool().QueryRow(step, `
			WITH queued AS (
				UPDATE webhook_deliveries SET `+queueAgain+` WHERE id = ANY(ARRAY(
					SELECT id FROM webhook_deliveries
					WHERE webhook_id = $1 AND status = 'failed' AND created_at >= $2 AND created_at < $3 AND updated_at < coalesce($4, now())
					ORDER BY created_at LIMIT $5 FOR UPDATE SKIP LOCKED))
				RETURNING created_at
			)
			SELECT count(*), coalesce(max(created_at), $2), coalesce($4, now()) FROM queued`,
			w.ID, within.Since, within.Until, began, redeliveryStep).Scan(&n, &within.Since, &began)
		cancel()
		if err != nil {
			return queued, err
		}
	}
	return queued, nil
}

// TrimDeliveries deletes up to limit deliveries that finished more than age ago,
// or have been due for that long without an attempt, and returns how many.
func (o *Outbox) TrimDeliveries(ctx context.Context, age time.Duration, limit int) (int, error) {
	tag, err := o.db.Pool().Exec(ctx, `
		DELETE FROM webhook_deliveries WHERE id = ANY(ARRAY(
			SELECT id FROM webhook_deliveries WHERE coalesce(due_at, updated_at) < now() - $1::interval
			ORDER BY coalesce(due_at, updated_at) LIMIT $2 FOR UPDATE SKIP LOCKED))`, age, limit)
	return int(tag.RowsAffected()), err
}
