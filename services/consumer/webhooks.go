package consumer

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/outbox"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/webhook"
	"github.com/aep-pipeline/aep-pipeline/services/consumer/internal/dispatch"
)

// Deliver sends webhooks until ctx ends. It needs only the store.
func (c *Consumer) Deliver(ctx context.Context) error {
	dispatcher := dispatch.New(dispatch.Options{
		Config: c.Webhooks, Settings: settings.New(c.Store), Outbox: outbox.New(c.Store), Alerts: c.alerts(),
		Secrets: c.Secrets, Guard: webhook.NewGuard(c.Webhooks.Allowed), Log: c.Log, Metrics: c.Metrics,
	})
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return dispatcher.Run(ctx) })
	group.Go(func() error { return dispatcher.Sweep(ctx) })
	return group.Wait()
}
