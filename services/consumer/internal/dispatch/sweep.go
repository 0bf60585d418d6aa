package dispatch

import (
	"context"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

const (
	// sweepInterval also lets a consumer that has just started store its backlog
	// before it takes any session for silent.
	sweepInterval = 30 * time.Second
	sweepRows     = 1000
)

// Sweep queues session.stalled and trims the log until ctx ends, whether or not this process delivers.
func (d *Dispatcher) Sweep(ctx context.Context) error {
	return retry.Every(ctx, sweepInterval, func() error {
		d.repeat(ctx, "look for stalled sessions", d.Outbox.SweepStalled)
		d.repeat(ctx, "trim the log of webhook deliveries", func(ctx context.Context, limit int) (int, error) {
			return d.Outbox.TrimDeliveries(ctx, d.Config.LogRetention, limit)
		})
		return nil
	})
}

// repeat runs step until it finds less than it could take.
func (d *Dispatcher) repeat(ctx context.Context, doing string, step func(ctx context.Context, limit int) (int, error)) {
	for {
		bounded, cancel := context.WithTimeout(ctx, sweepInterval)
		n, err := step(bounded, sweepRows)
		cancel()
		if err != nil && ctx.Err() == nil {
			d.Log.Warn("cannot "+doing+"; trying again later", "error", err)
		}
		if err != nil || n < sweepRows {
			return
		}
	}
}
