// Package retention owns the two reasons why events are deleted: they are past
// their project's retention (prune.go), or someone asked (erase.go).
package retention

import (
	"context"
	"log/slog"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/dedupe"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

// queryTimeout ends a wait on a connection that will never answer.
const queryTimeout = 30 * time.Second

// Remover holds the parts that deleting events involves.
type Remover struct {
	Store *store.Store
	Redis *redis.Conn
	Log   *slog.Logger
}

// step takes one step of a removal, and rests if there will be more.
func (r Remover) step(ctx context.Context, removal *store.Removal, p *pace) (done bool, err error) {
	start, before := time.Now(), removal.Events
	if done, err = removal.Step(ctx); err != nil {
		return false, err
	}
	_ = r.forgetMarks(ctx) // they stay on the list
	if done {
		return true, nil
	}
	p.sample(ctx, r.Store)
	rest, events := p.after(removal.Events-before, time.Since(start))
	if !removal.Saves() { // each step of those makes a file
		removal.StepEvents = events
	}
	return false, retry.Sleep(ctx, rest)
}

// forgetMarks lets the events that were deleted be sent anew.
func (r Remover) forgetMarks(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return r.Store.DrainStaleMarks(ctx, func(tenant string, keys []record.Key) error {
		return dedupe.Forget(r.Redis, tenant, keys)
	})
}
