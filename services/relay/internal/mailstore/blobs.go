package mailstore

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// Reasons why a pair slot or an artifact cannot be had or stored.
var (
	ErrSlotExpired   = errors.New("the pair slot has expired")
	ErrArtifactQuota = errors.New("the uploader's artifacts would pass the quota")
)

// A slot lives from its first write. What is left of it then says so for an hour.
const (
	slotExpired   = `opened_at <= now() - interval '300 seconds'`
	slotForgotten = `opened_at <= now() - interval '1 hour'`
)

// WritePairSlot replaces the content of a slot, or returns ErrSlotExpired.
func (s *Store) WritePairSlot(ctx context.Context, session string, body []byte) error {
	tag, err := s.db.Pool().Exec(ctx, `
		INSERT INTO relay_pair_slots AS t (id_hash, body) VALUES ($1, $2)
		ON CONFLICT (id_hash) DO UPDATE SET body = excluded.body WHERE NOT t.`+slotExpired, hashText(session), body)
	if err == nil && tag.RowsAffected() == 0 {
		return ErrSlotExpired
	}
	return err
}

// ReadPairSlot returns the content of a slot. An expired one gives
// ErrSlotExpired once, and then ErrNotFound.
func (s *Store) ReadPairSlot(ctx context.Context, session string) (body []byte, err error) {
	var expired bool
	err = s.db.Pool().QueryRow(ctx, `SELECT body, `+slotExpired+` FROM relay_pair_slots WHERE id_hash = $1`, hashText(session)).Scan(&body, &expired)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil, store.ErrNotFound
	case err != nil || !expired:
		return body, err
	}
	if _, err := s.db.Pool().Exec(ctx, `DELETE FROM relay_pair_slots WHERE id_hash = $1 AND `+slotExpired, hashText(session)); err != nil {
		return nil, err
	}
	return nil, ErrSlotExpired
}

// SweepPairSlots empties, and later deletes, up to limit expired slots.
func (s *Store) SweepPairSlots(ctx context.Context, limit int) (swept int64, err error) {
	some := func(condition string) string {
		return `id_hash IN (SELECT id_hash FROM relay_pair_slots WHERE ` + condition + ` LIMIT $1 FOR UPDATE SKIP LOCKED)`
	}
	for _, statement := range []string{
		`DELETE FROM relay_pair_slots WHERE ` + some(slotForgotten),
		`UPDATE relay_pair_slots SET body = NULL WHERE ` + some(slotExpired+` AND body IS NOT NULL`),
	} {
		tag, err := s.db.Pool().Exec(ctx, statement, limit)
		swept += tag.RowsAffected()
		if err != nil {
			return swept, err
		}
	}
	return swept, nil
}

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
