package settings

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Change is an entry in the log of who changed which setting.
type Change struct {
	Seq                     int64
	At                      time.Time
	Tenant                  string
	AuthorKind, Author      string
	Action, Subject, Detail string
}

// LogChange adds an entry. The database chooses its Seq and At.
func (s *Store) LogChange(ctx context.Context, c Change) error {
	_, err := s.pool.Exec(ctx, `
		INSERT INTO changes (tenant, author_kind, author, action, subject, detail) VALUES ($1, $2, $3, $4, $5, $6)`,
		c.Tenant, c.AuthorKind, c.Author, c.Action, c.Subject, c.Detail)
	return err
}

// Changes lists the entries before a Seq, newest first. Nil tenants are all of them.
func (s *Store) Changes(ctx context.Context, tenants []string, before int64, limit int) ([]Change, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT seq, made_at, tenant, author_kind, author, action, subject, detail FROM changes
		WHERE ($1::text[] IS NULL OR tenant = ANY ($1)) AND seq < $2 ORDER BY seq DESC LIMIT $3`, tenants, before, limit)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Change])
}

// HasChange reports whether one of some tenants has an entry about a subject.
func (s *Store) HasChange(ctx context.Context, tenants []string, subject string) (found bool, err error) {
	err = s.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM changes WHERE tenant = ANY ($1) AND subject = $2)`, tenants, subject).Scan(&found)
	return found, err
}
