// Package settings owns what operators set and every pod keeps a copy of: API keys,
// projects and redaction rules.
package settings

import (
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// Store reads and writes the settings.
type Store struct{ pool *pgxpool.Pool }

// New returns the settings in a database.
func New(db *store.Store) *Store { return &Store{pool: db.Pool()} }
