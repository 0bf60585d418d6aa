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
	"github.com/aep-pipeline/aep-pipeline/pkg/store/removal"
)

// queryTimeout ends a wait on a connection that will never answer.
const queryTimeout = 30 * time.Second

// Remover holds the parts that deleting events involves.
type Remover struct {
	Store *store.Store
	Redis *redis.Conn
	Log   *slog.Logger
}

// step takes one step of a removal, and reports whether there is more to do.
func (r Remover) step(ctx context.Context, of *removal.Removal) (more bool, err error) {
	return r.Store.Step(ctx, func() (bool, error) {
		more, err := of.Step(ctx)
		if err == nil {
			_ = r.forgetKeys(ctx) // they stay on the list
		}
		return more, err
	})
}

// forgetKeys lets the events that were deleted be sent anew.
func (r Remover) forgetKeys(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return r.Store.DrainStaleKeys(ctx, func(tenant string, keys []record.Key) error {
		return dedupe.Forget(r.Redis, tenant, keys)
	})
}
