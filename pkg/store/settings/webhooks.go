package settings

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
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
	// KeyID is the key whose revocation disables the webhook. It is nil if none was recorded.
	KeyID      *uuid.UUID
	KeyRevoked bool
	// Format is FormatJSON unless set. Filters chooses the runs whose events and sessions it hears of.
	Format  string
	Filters aep.Filter
}

// The forms of a webhook's calls.
const (
	FormatJSON  = "json"
	FormatSlack = "slack"
)

const webhookColumns = `id, tenant, target_url, event_types, enabled, sealed_secret, created_at, updated_at,
	key_id, EXISTS (SELECT FROM api_keys k WHERE k.id = key_id AND k.revoked_at IS NOT NULL), format, filters`

// CreateWebhook stores a webhook and returns it with its times. Its error may be ErrKeyRevoked.
func (s *Store) CreateWebhook(ctx context.Context, w Webhook) (Webhook, error) {
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) (err error) {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('webhooks'), hashtext($1))`, w.Tenant); err != nil {
			return err
		}
		if err := holdLiveKey(ctx, tx, w.KeyID); err != nil {
			return err
		}
		w, err = store.OneRow[Webhook](tx.Query(ctx, `
			INSERT INTO webhooks (id, tenant, target_url, event_types, enabled, sealed_secret, key_id, format, filters)
			SELECT $1, $2, $3, $4, $5, $6, $7, $9, $10 WHERE (SELECT count(*) FROM webhooks WHERE tenant = $2) < $8
			RETURNING `+webhookColumns, w.ID, w.Tenant, w.TargetURL, w.EventTypes, w.Enabled, w.SealedSecret, w.KeyID, MaxWebhooks,
			cmp.Or(w.Format, FormatJSON), filtersJSON(&w.Filters)))
		return err
	})
	if errors.Is(err, store.ErrNotFound) {
		err = ErrTooManyWebhooks
	}
	return w, err
}

// WebhookChange has nil for what stays.
type WebhookChange struct {
	TargetURL  *string
	EventTypes []string
	Enabled    *bool
	Format     *string
	Filters    *aep.Filter
	// KeyID is the key that asks for the change, or nil for the admin token or a person.
	KeyID *uuid.UUID
}

// UpdateWebhook returns the changed webhook, ErrNotFound or ErrKeyRevoked. tenant may be record.AllTenants.
//
// A key takes a webhook over by giving it another target, so that revoking a
// leaked key stops all that it sent elsewhere, or by enabling one that has no live key.
// A target that a person or the admin token chose depends on no key.
func (s *Store) UpdateWebhook(ctx context.Context, tenant, id string, change WebhookChange) (w Webhook, err error) {
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if err := holdLiveKey(ctx, tx, change.KeyID); err != nil {
			return err
		}
		w, err = store.OneRow[Webhook](tx.Query(ctx, `
			UPDATE webhooks SET target_url = coalesce($3, target_url), event_types = coalesce($4, event_types), enabled = coalesce($5, enabled),
				key_id = CASE
					WHEN $3 <> target_url THEN $6::uuid
					WHEN $5 AND NOT EXISTS (SELECT FROM api_keys k WHERE k.id = key_id AND k.revoked_at IS NULL) THEN coalesce($6, key_id)
					ELSE key_id END,
				format = coalesce($7, format), filters = coalesce($8::jsonb, filters), updated_at = now()
			WHERE id = $1 AND tenant = coalesce($2, tenant) RETURNING `+webhookColumns,
			id, nullForAll(tenant), change.TargetURL, change.EventTypes, change.Enabled, change.KeyID, change.Format, filtersJSON(change.Filters)))
		return err
	})
	return w, err
}

// filtersJSON is text, which the driver can send also where it does not ask for the types of a statement.
func filtersJSON(f *aep.Filter) *string {
	if f == nil {
		return nil
	}
	text, _ := json.Marshal(f) // it has been checked
	return new(string(text))
}

// holdLiveKey makes a key's revocation wait for tx, or returns ErrKeyRevoked. Pods
// take a key for a moment after it is revoked, and a webhook made then would never stop.
func holdLiveKey(ctx context.Context, tx pgx.Tx, id *uuid.UUID) error {
	if id == nil {
		return nil
	}
	held, err := tx.Exec(ctx, `SELECT FROM api_keys WHERE id = $1 AND revoked_at IS NULL FOR SHARE`, id)
	if err == nil && held.RowsAffected() == 0 {
		return ErrKeyRevoked
	}
	return err
}

// DeleteWebhook ends a webhook and its pending deliveries, or returns ErrNotFound. tenant may be record.AllTenants.
func (s *Store) DeleteWebhook(ctx context.Context, tenant, id string) (Webhook, error) {
	return store.OneRow[Webhook](s.pool.Query(ctx, `
		DELETE FROM webhooks WHERE id = $1 AND tenant = coalesce($2, tenant) RETURNING `+webhookColumns, id, nullForAll(tenant)))
}

// Webhook returns one webhook, or ErrNotFound. tenant may be record.AllTenants.
func (s *Store) Webhook(ctx context.Context, tenant, id string) (Webhook, error) {
	return store.OneRow[Webhook](s.pool.Query(ctx, `SELECT `+webhookColumns+` FROM webhooks WHERE id = $1 AND tenant = coalesce($2, tenant)`, id, nullForAll(tenant)))
}

// Webhooks lists webhooks, newest first. tenant may be record.AllTenants.
func (s *Store) Webhooks(ctx context.Context, tenant string) ([]Webhook, error) {
	rows, _ := s.pool.Query(ctx, `SELECT `+webhookColumns+` FROM webhooks WHERE $1::text IS NULL OR tenant = $1 ORDER BY created_at DESC, id`, nullForAll(tenant))
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Webhook])
}

// nullForAll passes record.AllTenants to a statement as NULL.
func nullForAll(tenant string) *string {
	if tenant == record.AllTenants {
		return nil
	}
	return &tenant
}

// DueWebhooks lists the enabled webhooks that have a delivery to make, in
// random order, so that none is always last.
func (s *Store) DueWebhooks(ctx context.Context) ([]Webhook, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT `+webhookColumns+` FROM webhooks w,
		LATERAL (SELECT FROM webhook_deliveries WHERE webhook_id = w.id AND due_at <= now() ORDER BY due_at LIMIT 1) d
		WHERE enabled ORDER BY random()`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Webhook])
}
