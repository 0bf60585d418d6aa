package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// What a webhook can ask for besides the event types.
const (
	// EveryEvent stands for all event types, but not for the two below.
	EveryEvent     = "*"
	SessionFailed  = "session.failed"
	SessionStalled = "session.stalled"
)

// MaxWebhooks bounds the outbox rows of one event.
const MaxWebhooks = 20

// ErrTooManyWebhooks means that the tenant has MaxWebhooks already.
var ErrTooManyWebhooks = errors.New("too many webhooks")

// Webhook is a tenant's wish to be told of some types of event.
type Webhook struct {
	ID, Tenant, TargetURL string
	EventTypes            []string
	Enabled               bool
	SealedSecret          []byte
	CreatedAt, UpdatedAt  time.Time
}

const webhookColumns = `id, tenant, target_url, event_types, enabled, sealed_secret, created_at, updated_at`

// CreateWebhook stores a webhook and returns it with its times.
func (s *Store) CreateWebhook(ctx context.Context, w Webhook) (Webhook, error) {
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) (err error) {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('webhooks'), hashtext($1))`, w.Tenant); err != nil {
			return err
		}
		w, err = oneWebhook(tx.Query(ctx, `
			INSERT INTO webhooks (id, tenant, target_url, event_types, enabled, sealed_secret)
			SELECT $1, $2, $3, $4, $5, $6 WHERE (SELECT count(*) FROM webhooks WHERE tenant = $2) < $7
			RETURNING `+webhookColumns, w.ID, w.Tenant, w.TargetURL, w.EventTypes, w.Enabled, w.SealedSecret, MaxWebhooks))
		return err
	})
	if errors.Is(err, ErrNotFound) {
		err = ErrTooManyWebhooks
	}
	return w, err
}

// WebhookChange has nil for what stays.
type WebhookChange struct {
	TargetURL  *string
	EventTypes []string
	Enabled    *bool
}

// UpdateWebhook returns the changed webhook, or ErrNotFound.
func (s *Store) UpdateWebhook(ctx context.Context, tenant, id string, change WebhookChange) (Webhook, error) {
	return oneWebhook(s.pool.Query(ctx, `
		UPDATE webhooks SET target_url = coalesce($3, target_url), event_types = coalesce($4, event_types),
			enabled = coalesce($5, enabled), updated_at = now()
		WHERE tenant = $1 AND id = $2 RETURNING `+webhookColumns, tenant, id, change.TargetURL, change.EventTypes, change.Enabled))
}

// DeleteWebhook ends a webhook and its pending deliveries, or returns ErrNotFound.
func (s *Store) DeleteWebhook(ctx context.Context, tenant, id string) error {
	_, err := oneWebhook(s.pool.Query(ctx, `DELETE FROM webhooks WHERE tenant = $1 AND id = $2 RETURNING `+webhookColumns, tenant, id))
	return err
}

// Webhook returns one webhook, or ErrNotFound. tenant may be AllTenants.
func (s *Store) Webhook(ctx context.Context, tenant, id string) (Webhook, error) {
	return oneWebhook(s.pool.Query(ctx, `SELECT `+webhookColumns+` FROM webhooks WHERE id = $1 AND (tenant = $2 OR $3)`, id, tenant, tenant == AllTenants))
}

// Webhooks lists webhooks, newest first. tenant may be AllTenants.
func (s *Store) Webhooks(ctx context.Context, tenant string) ([]Webhook, error) {
	rows, _ := s.pool.Query(ctx, `SELECT `+webhookColumns+` FROM webhooks WHERE tenant = $1 OR $2 ORDER BY created_at DESC, id`, tenant, tenant == AllTenants)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Webhook])
}

func oneWebhook(rows pgx.Rows, _ error) (Webhook, error) {
	w, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Webhook])
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNotFound
	}
	return w, err
}
