// Package retry waits out faults that pass by themselves.
package retry

import (
	"context"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Forever calls try until it succeeds, returns an error from Stop, or ctx ends.
// Each failure is logged as "cannot " + doing.
func Forever[T any](ctx context.Context, log *slog.Logger, doing string, try func() (T, error)) (T, error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 50*time.Millisecond, 2*time.Second
	return backoff.Retry(ctx, try, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) { log.Warn("cannot "+doing+"; trying again", "error", err) }))
}

// Stop marks an error that trying again cannot mend.
func Stop(err error) error { return backoff.Permanent(err) }

// Every calls step once an interval, until it fails or ctx ends. It returns nil
// for the end of ctx.
func Every(ctx context.Context, interval time.Duration, step func() error) error {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			if err := step(); err != nil {
				return err
			}
		}
	}
}

// Sleep waits for d, or returns the error of ctx if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
