package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// Erasure is an erasure and its progress. Once it has finished, it has no Tenant or Subject.
type Erasure struct {
	record.Erasure
	Removed
	FinishedAt *time.Time
}

const (
	erasureColumns = `id, scope, coalesce(tenant, ''), coalesce(subject, ''), cutoff, events_deleted, sessions_deleted, finished_at`
	insertErasure  = `INSERT INTO erasures (id, key, scope, tenant, subject, cutoff) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`
)

func erasureValues(e record.Erasure) []any {
	return []any{e.ID, e.Key(), e.Scope, e.Tenant, e.Subject, e.Cutoff}
}

// AddErasure records an erasure, unless it is known. From then on Append stores
// nothing that it covers. Deleting what is stored already is left to Erased.
func (s *Store) AddErasure(ctx context.Context, e record.Erasure) error {
	_, err := s.pool.Exec(ctx, insertErasure, erasureValues(e)...)
	return err
}

// Erasure returns one erasure, or ErrNotFound.
func (s *Store) Erasure(ctx context.Context, id uuid.UUID) (Erasure, error) {
	rows, _ := s.pool.Query(ctx, `SELECT `+erasureColumns+` FROM erasures WHERE id = $1`, id)
	e, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Erasure])
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNotFound
	}
	return e, err
}

// OpenErasures lists those that have not finished, oldest first.
func (s *Store) OpenErasures(ctx context.Context) ([]Erasure, error) {
	rows, _ := s.pool.Query(ctx, `SELECT `+erasureColumns+` FROM erasures WHERE finished_at IS NULL ORDER BY cutoff`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Erasure])
}

// FindErased returns those of some records that an erasure covers, finished or not.
func (s *Store) FindErased(ctx context.Context, records []*record.Record) (map[*record.Record]bool, error) {
	return findErased(ctx, s.pool.Query, records)
}

func findErased(ctx context.Context, query func(context.Context, string, ...any) (pgx.Rows, error), records []*record.Record) (map[*record.Record]bool, error) {
	bySubject := map[record.Key][]*record.Record{}
	for _, r := range records {
		for _, key := range [...]record.Key{record.SessionKey(r.Tenant, r.SessionID), record.TraceKey(r.Tenant, r.TraceID), record.TenantKey(r.Tenant)} {
			bySubject[key] = append(bySubject[key], r)
		}
	}
	erased := map[*record.Record]bool{}
	rows, _ := query(ctx, `SELECT key, max(cutoff) FROM erasures WHERE key = ANY($1) GROUP BY key`, slices.Collect(maps.Keys(bySubject)))
	var key record.Key
	var cutoff time.Time
	_, err := pgx.ForEachRow(rows, []any{&key, &cutoff}, func() error {
		for _, r := range bySubject[key] {
			if r.Received.Before(cutoff) {
				erased[r] = true
			}
		}
		return nil
	})
	return erased, err
}

// FinishErasure keeps only a hash of what was erased, which is enough for Append.
func (s *Store) FinishErasure(ctx context.Context, id uuid.UUID) error {
	_, err := s.pool.Exec(ctx, `UPDATE erasures SET finished_at = now(), tenant = NULL, subject = NULL WHERE id = $1 AND finished_at IS NULL`, id)
	return err
}
