package dispatch

import (
	"context"
	"errors"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

const (
	sweepInterval = 30 * time.Second
	sweepRows     = 1000
)

// Sweep trims the log of deliveries and the history of alerts until ctx ends, whether or not this process delivers.
func (d *Dispatcher) Sweep(ctx context.Context) error {
	return retry.Every(ctx, sweepInterval, func() error {
		if err := d.trim(ctx); err != nil && ctx.Err() == nil {
			d.Log.Warn("cannot trim the log of webhook deliveries; trying again later", "error", err)
		}
		return nil
	})
}

func (d *Dispatcher) trim(ctx context.Context) error {
	for {
		bounded, cancel := context.WithTimeout(ctx, sweepInterval)
		n, err := d.Outbox.TrimDeliveries(bounded, d.Config.LogRetention, sweepRows)
		notices, alertsErr := d.Alerts.TrimHistory(bounded, sweepRows)
		cancel()
		if err := errors.Join(err, alertsErr); err != nil || max(n, notices) < sweepRows {
			return err
		}
	}
}
