package settings

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// MaxMembers bounds what one tenant adds to every pod's copy of the settings.
const MaxMembers = 1000

// ErrTooManyMembers means that the tenant has MaxMembers already.
var ErrTooManyMembers = errors.New("too many members")

// Member gives whoever signs in with an e-mail address a role in a tenant.
type Member struct {
	ID                  uuid.UUID
	Tenant, Email, Role string
	AddedAt             time.Time
}

// SetMember adds a member, or changes the role of one that the tenant has.
func (s *Store) SetMember(ctx context.Context, tenant, email, role string) (m Member, err error) {
	err = s.change(ctx, func(tx pgx.Tx) error {
		m, err = store.OneRow[Member](tx.Query(ctx, `
			INSERT INTO tenant_members (tenant, email, role)
			SELECT $1, $2, $3 WHERE (SELECT count(*) FROM tenant_members WHERE tenant = $1 AND email <> $2) < $4
			ON CONFLICT (tenant, email) DO UPDATE SET role = excluded.role
			RETURNING id, tenant, email, role, added_at`, tenant, email, role, MaxMembers))
		return err
	})
	if errors.Is(err, store.ErrNotFound) {
		err = ErrTooManyMembers
	}
	return m, err
}

// RemoveMember removes a member of one of some tenants, or returns ErrNotFound. Nil tenants are all of them.
func (s *Store) RemoveMember(ctx context.Context, tenants []string, id uuid.UUID) (Member, error) {
	return store.OneRow[Member](s.pool.Query(ctx, `
		DELETE FROM tenant_members WHERE id = $2 AND ($1::text[] IS NULL OR tenant = ANY ($1))
		RETURNING id, tenant, email, role, added_at`, tenants, id))
}

// Members lists those of every tenant, by tenant and address.
func (s *Store) Members(ctx context.Context) ([]Member, error) {
	rows, _ := s.pool.Query(ctx, `SELECT id, tenant, email, role, added_at FROM tenant_members ORDER BY tenant, email`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Member])
}
