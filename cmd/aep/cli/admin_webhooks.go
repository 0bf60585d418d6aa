package cli

import (
	"context"
	"net/http"

	"github.com/spf13/cobra"
)

func (a *app) adminWebhooksCommand() *cobra.Command {
	setEnabled := func(use, short string, enabled bool) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: takes("webhook's id"), RunE: a.run(func(ctx context.Context, args []string) error {
			request := call{admin: true, method: http.MethodPatch, body: map[string]bool{"enabled": enabled}}
			return callWebhook(ctx, a, args[0], request, func(w webhook) { a.printWebhooks(w) })
		})}
	}
	return parent("webhooks", "List and stop the webhooks of every tenant",
		a.listWebhooksCommand(call{admin: true}),
		setEnabled("disable ID", "Stop calling a webhook", false),
		setEnabled("enable ID", "Start calling a webhook, also if its key is revoked", true),
		a.deleteWebhookCommand(call{admin: true}),
	)
}
