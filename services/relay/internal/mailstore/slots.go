package mailstore

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// ErrSlotExpired is why a pair slot can be neither read nor written.
var ErrSlotExpired = errors.New("the pair slot has expired")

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
