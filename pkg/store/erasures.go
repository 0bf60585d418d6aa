package store

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// Removed counts what pruning or an erasure has deleted.
type Removed struct{ Events, Sessions int64 }

// Erasure is an erasure and its progress. Once it has finished, it has no Tenant or Subject.
type Erasure struct {
	record.Erasure
	Removed
	FinishedAt *time.Time
}

const (
	erasureColumns = `id, scope, coalesce(tenant, ''), coalesce(subject, ''), cutoff, events_removed, sessions_removed, finished_at`
	insertErasure  = `INSERT INTO erasures (id, key, scope, tenant, subject, cutoff) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`
)

func erasureValues(e record.Erasure) []any {
	return []any{e.ID, e.Key(), e.Scope, e.Tenant, e.Subject, e.Cutoff}
}

// AddErasure records an erasure, unless it is known. From then on the writer stores
// nothing that it covers. Deleting what is stored already is left to package removal.
func (s *Store) AddErasure(ctx context.Context, e record.Erasure) error {
	_, err := s.pool.Exec(ctx, insertErasure, erasureValues(e)...)
	return err
}

// QueueErasures is AddErasure within a transaction. It takes its locks in order of id.
func QueueErasures(batch *pgx.Batch, erasures []record.Erasure) {
	for _, e := range slices.SortedFunc(slices.Values(erasures), func(a, b record.Erasure) int { return bytes.Compare(a.ID[:], b.ID[:]) }) {
		batch.Queue(insertErasure, erasureValues(e)...)
	}
}

// AddErasedParts extends a user's erasure to what some keys identify: runs, or events that name the user.
func (s *Store) AddErasedParts(ctx context.Context, e record.Erasure, keys []record.Key) error {
	_, err := s.pool.Exec(ctx, `
		INSERT INTO erasures (id, key, scope, cutoff, finished_at, part_of)
		SELECT gen_random_uuid(), key, $2, $3, now(), $1 FROM unnest($4::uuid[]) key ORDER BY key ON CONFLICT DO NOTHING`, e.ID, e.Scope, e.Cutoff, keys)
	return err
}

// ErasedParts says which of some keys AddErasedParts has added to an erasure.
func (s *Store) ErasedParts(ctx context.Context, erasure uuid.UUID, keys []record.Key) (map[record.Key]bool, error) {
	parts := map[record.Key]bool{}
	var key record.Key
	return parts, ReadEach(ctx, s, Lookup, `SELECT key FROM erasures WHERE part_of = $1 AND key = ANY ($2)`, []any{erasure, keys}, []any{&key}, func() error {
		parts[key] = true
		return nil
	})
}

// QueueProgress adds to what an erasure has deleted.
func QueueProgress(batch *pgx.Batch, erasure uuid.UUID, r Removed) {
	batch.Queue(`UPDATE erasures SET events_removed = events_removed + $2, sessions_removed = sessions_removed + $3 WHERE id = $1`,
		erasure, r.Events, r.Sessions)
}

// Erasure returns one erasure, or ErrNotFound.
func (s *Store) Erasure(ctx context.Context, id uuid.UUID) (Erasure, error) {
	return OneRow[Erasure](s.pool.Query(ctx, `SELECT `+erasureColumns+` FROM erasures WHERE id = $1`, id))
}

// OpenErasures lists those that have not finished, oldest first.
func (s *Store) OpenErasures(ctx context.Context) ([]Erasure, error) {
	rows, _ := s.pool.Query(ctx, `SELECT `+erasureColumns+` FROM erasures WHERE finished_at IS NULL ORDER BY cutoff`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Erasure])
}

// FindErased returns those of some records that an erasure covers, finished or not.
func FindErased(ctx context.Context, db Reader, records []*record.Record) (map[*record.Record]bool, error) {
	return FindErasedOfUsers(ctx, db, records, nil)
}

// FindErasedOfUsers is FindErased for records of which some name a user. Those count once the user's own key is
// a part of the erasure. Until then they are stored, since only the whole run says whose it is.
func FindErasedOfUsers(ctx context.Context, db Reader, records []*record.Record, users map[*record.Record]string) (map[*record.Record]bool, error) {
	bySubject := map[record.Key][]*record.Record{}
	for r, user := range users {
		key := record.UserKey(r.Tenant, user)
		bySubject[key] = append(bySubject[key], r)
	}
	for _, r := range records {
		for _, key := range [...]record.Key{record.SessionKey(r.Tenant, r.SessionID), record.TraceKey(r.Tenant, r.TraceID), record.TenantKey(r.Tenant)} {
			bySubject[key] = append(bySubject[key], r)
		}
	}
	erased := map[*record.Record]bool{}
	var key record.Key
	var cutoff time.Time
	const sql = `SELECT key, max(cutoff) FROM erasures WHERE key = ANY($1) AND (scope <> 'user' OR part_of IS NOT NULL) GROUP BY key`
	err := ReadEach(ctx, db, Lookup, sql, []any{slices.Collect(maps.Keys(bySubject))}, []any{&key, &cutoff}, func() error {
		for _, r := range bySubject[key] {
			if r.Received.Before(cutoff) {
				erased[r] = true
			}
		}
		return nil
	})
	return erased, err
}

// FinishErasure keeps only a hash of what was erased, which is enough for the writer.
func (s *Store) FinishErasure(ctx context.Context, id uuid.UUID) error {
	_, err := s.pool.Exec(ctx, `UPDATE erasures SET finished_at = now(), tenant = NULL, subject = NULL WHERE id = $1 AND finished_at IS NULL`, id)
	return err
}
