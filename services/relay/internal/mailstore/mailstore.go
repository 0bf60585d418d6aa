// Package mailstore owns the relay's tables: inboxes, allowlists, pairing slots and artifacts.
package mailstore

import "github.com/aep-pipeline/aep-pipeline/pkg/store"

// Store reads and writes them.
type Store struct{ db *store.Store }

// New returns the relay's part of a database.
func New(db *store.Store) *Store { return &Store{db: db} }
