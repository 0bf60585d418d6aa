package mailstore

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// ErrArtifactQuota is why an artifact cannot be stored.
var ErrArtifactQuota = errors.New("the uploader's artifacts would pass the quota")

// IsRegistered reports whether an agent has ever stored an allowlist.
func (s *Store) IsRegistered(ctx context.Context, agent string) (registered bool, err error) {
	err = s.db.Pool().QueryRow(ctx, `SELECT EXISTS (SELECT FROM relay_agents WHERE id = $1)`, agent).Scan(&registered)
	return registered, err
}

// PutArtifact stores content under its hash, unless that is there already. An
// owner of "" has no quota.
func (s *Store) PutArtifact(ctx context.Context, hash, owner string, content []byte, quota int64) error {
	return pgx.BeginTxFunc(ctx, s.db.Pool(), beginRelay, func(tx pgx.Tx) error {
		// The lock makes uploads on different pods count against the quota in turn.
		if _, err := lockInboxes(ctx, tx, owner); err != nil {
			return err
		}
		var known bool
		var used int64
		if err := tx.QueryRow(ctx, `
			SELECT EXISTS (SELECT FROM relay_artifacts WHERE hash = $1),
			       (SELECT coalesce(sum(octet_length(content)), 0) FROM relay_artifacts WHERE owner = $2 AND $2 <> '')`,
			hash, owner).Scan(&known, &used); err != nil || known {
			return err
		}
		if owner != "" && used+int64(len(content)) > quota {
			return ErrArtifactQuota
		}
		_, err := tx.Exec(ctx, `INSERT INTO relay_artifacts (hash, owner, content) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, hash, owner, content)
		return err
	})
}

// ReadArtifact returns up to length bytes of an artifact from offset, and its whole size.
func (s *Store) ReadArtifact(ctx context.Context, hash string, offset, length int) (piece []byte, size int, err error) {
	ctx, cancel := context.WithTimeout(ctx, store.ReadTimeout)
	defer cancel()
	err = s.db.Pool().QueryRow(ctx, `SELECT substring(content FROM $2::int + 1 FOR $3::int), octet_length(content) FROM relay_artifacts WHERE hash = $1`,
		hash, offset, length).Scan(&piece, &size)
	if errors.Is(err, pgx.ErrNoRows) {
		err = store.ErrNotFound
	}
	return piece, size, err
}

// SweepArtifacts deletes up to limit artifacts that are older than retention.
func (s *Store) SweepArtifacts(ctx context.Context, retention time.Duration, limit int) (int64, error) {
	tag, err := s.db.Pool().Exec(ctx, `
		DELETE FROM relay_artifacts WHERE hash IN (
			SELECT hash FROM relay_artifacts WHERE created_at < now() - $1::interval LIMIT $2 FOR UPDATE SKIP LOCKED)`, retention, limit)
	return tag.RowsAffected(), err
}
