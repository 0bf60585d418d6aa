// Package settings owns what operators set and every pod keeps a copy of: API keys,
// projects, redaction rules, members and who is signed in. It also logs who changed them.
package settings

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// Store reads and writes the settings.
type Store struct{ pool *pgxpool.Pool }

// New returns the settings in a database.
func New(db *store.Store) *Store { return &Store{pool: db.Pool()} }

// change commits what work does, while no other change of the settings is under way. The trigger of
// each table takes this lock, so taking it first avoids deadlocks, and lets work see all earlier changes.
func (s *Store) change(ctx context.Context, work func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT FROM settings_version FOR UPDATE`); err != nil {
			return err
		}
		return work(tx)
	})
}
