// Package upkeep owns the work on the store that can wait: merging small blocks, and reading long runs whole.
// Each call is one bounded step, which leaves the store right if it is the last, and reports whether there is more to do.
package upkeep

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/writer"
)

// Upkeep is for one goroutine for each of its jobs.
type Upkeep struct {
	db        *store.Store
	writer    *writer.Writer
	events    *events.Store
	summaries *summaries.Store

	// loose are the projects of shard that may have blocks to merge, as of listedAt by Postgres's clock.
	loose    map[events.Project]bool
	shard    store.Shard
	listedAt time.Time
	// suspects is how many summaries are still to be read one at a time, since one of them failed a step.
	suspects int
}

// New returns the upkeep of a writer's database.
func New(w *writer.Writer) *Upkeep {
	db := w.Store()
	return &Upkeep{db: db, writer: w, events: events.New(db), summaries: summaries.New(db)}
}

// failedPause keeps a summary that cannot be read from holding up the others.
const failedPause = 30 * time.Second

// Reread reads some of the sessions and runs again whose turn has come by a time.
func (u *Upkeep) Reread(ctx context.Context, shard store.Shard, by time.Time) (more bool, err error) {
	limit := writer.RereadRows
	if u.suspects > 0 {
		limit, u.suspects = 1, u.suspects-1
	}
	due, err := u.summaries.ToReread(ctx, shard, by, limit)
	if err != nil || len(due) == 0 {
		u.suspects = 0
		return false, err
	}
	taken, err := u.writer.Reread(ctx, due)
	switch {
	case err == nil || errors.Is(err, events.ErrMoved):
		return true, nil
	case taken > 1:
		u.suspects = taken
		return true, err
	}
	own := due[0].Own()
	return true, errors.Join(fmt.Errorf("%q of tenant %q: %w", own.ID, own.Tenant, err), summaries.Postpone(ctx, u.db, &due[0], time.Now().Add(failedPause)))
}
