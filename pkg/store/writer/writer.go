// Package writer is the one way in which events enter and leave the store. Each of its three
// transactions changes blocks, summaries and reports together:
//
//	append.go   stores the records of the log, and moves their position
//	replace.go  swaps blocks for others, to merge them or to remove events
//	reread.go   sums a session or a run up anew from its events
//
// All take their locks in one order, which rules out deadlock: positions, erasures or blocks, summaries, counters.
package writer

import (
	"context"
	"fmt"
	"sync"

	"github.com/jackc/pgerrcode"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
)

// Writer writes to one database. It remembers the events of the sessions and runs that it has lately added to.
type Writer struct {
	db     *store.Store
	events *events.Store
	cache  cache
}

// New returns the writer of a database.
func New(db *store.Store) *Writer { return &Writer{db: db, events: events.New(db)} }

// Store is the database.
func (w *Writer) Store() *store.Store { return w.db }

var readers = sync.Pool{New: func() any { return &facts.Reader{} }}

// transact runs work until it commits without meeting another writer that makes the same rows.
func (w *Writer) transact(ctx context.Context, work func(*change) error) (c *change, err error) {
	const attempts = 10
	for range attempts {
		c = w.newChange()
		err = c.commit(ctx, work)
		if code := store.ErrorCode(err); code != pgerrcode.UniqueViolation && code != pgerrcode.DeadlockDetected {
			break
		}
	}
	return c, err
}

// panicError keeps a fault in the reading of one run from ending every consumer in turn.
type panicError struct{ cause any }

func (e *panicError) Error() string { return fmt.Sprintf("cannot read the events: %v", e.cause) }

func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = &panicError{cause}
	}
}
