package settings

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// Reasons why a key cannot be created or revoked.
var (
	ErrKeyExists      = errors.New("a key with this hash exists already")
	ErrKeyRevoked     = errors.New("the key is revoked already")
	ErrUnknownProject = errors.New("the tenant has no such project")
)

// APIKey is what is kept of a key. The key itself is not.
type APIKey struct {
	ID           uuid.UUID
	Hash         []byte
	Prefix       string
	Tenant       string
	Project      string
	Label        string
	Scopes       []string
	SealedSecret []byte
	RateLimitRPM *int
	CreatedAt    time.Time
	RevokedAt    *time.Time
}

const keyColumns = `id, hash, prefix, tenant, project, label, scopes, sealed_secret, rate_limit_rpm, created_at, revoked_at`

// CreateKey stores a key and returns it with its time of creation.
func (s *Store) CreateKey(ctx context.Context, k APIKey) (APIKey, error) {
	err := s.change(ctx, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, `
			INSERT INTO api_keys (`+keyColumns+`)
			SELECT $1, $2, $3, $4, id, $6, $7, $8, $9, now(), NULL FROM projects
			WHERE id = $5 AND (tenant = $4 OR id = '`+DefaultProject+`') AND deleted_at IS NULL
			RETURNING created_at`,
			k.ID, k.Hash, k.Prefix, k.Tenant, k.Project, k.Label, k.Scopes, k.SealedSecret, k.RateLimitRPM,
		).Scan(&k.CreatedAt)
	})
	switch {
	case store.ErrorCode(err) == pgerrcode.UniqueViolation:
		return k, ErrKeyExists
	case errors.Is(err, pgx.ErrNoRows):
		return k, ErrUnknownProject
	}
	return k, err
}

// Keys lists every key, revoked ones too, newest first.
func (s *Store) Keys(ctx context.Context) ([]APIKey, error) {
	rows, _ := s.pool.Query(ctx, `SELECT `+keyColumns+` FROM api_keys ORDER BY created_at DESC, id`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[APIKey])
}

// Key returns one key, or ErrNotFound.
func (s *Store) Key(ctx context.Context, id uuid.UUID) (APIKey, error) {
	return store.OneRow[APIKey](s.pool.Query(ctx, `SELECT `+keyColumns+` FROM api_keys WHERE id = $1`, id))
}

// Revocation is when a key was revoked, and how that left its webhooks.
type Revocation struct {
	At       time.Time
	Webhooks []Webhook
}

// RevokeKey also disables the key's webhooks, unless keepWebhooks is set. If an
// earlier call revoked the key, it changes nothing and returns that time with ErrKeyRevoked.
func (s *Store) RevokeKey(ctx context.Context, id uuid.UUID, keepWebhooks bool) (r Revocation, err error) {
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		var byUs bool
		err := tx.QueryRow(ctx, `
			UPDATE api_keys SET revoked_at = coalesce(revoked_at, now()) WHERE id = $1
			RETURNING revoked_at, revoked_at = now()`, id).Scan(&r.At, &byUs)
		switch {
		case errors.Is(err, pgx.ErrNoRows):
			return store.ErrNotFound
		case err != nil:
			return err
		case !byUs:
			return ErrKeyRevoked
		}
		// As a statement of its own, it sees the webhooks that the first one waited for.
		rows, _ := tx.Query(ctx, `
			UPDATE webhooks SET enabled = enabled AND $2, updated_at = now() WHERE key_id = $1 RETURNING `+webhookColumns, id, keepWebhooks)
		r.Webhooks, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Webhook])
		return err
	})
	return r, err
}

// SettingsVersion changes whenever something does of which pods keep a copy.
func (s *Store) SettingsVersion(ctx context.Context) (uuid.UUID, error) {
	var version uuid.UUID
	err := s.pool.QueryRow(ctx, `SELECT version FROM settings_version`).Scan(&version)
	return version, err
}
