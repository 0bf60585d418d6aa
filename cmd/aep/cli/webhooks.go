package cli

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	hook "github.com/aep-pipeline/aep-pipeline/pkg/webhook"
)

const webhooksPath = "/webhooks"

type webhook struct {
	ID         string     `json:"id"`
	Tenant     string     `json:"tenant_id"`
	TargetURL  string     `json:"target_url"`
	EventTypes []string   `json:"event_types"`
	Format     string     `json:"format"`
	Filters    aep.Filter `json:"filters"`
	Enabled    bool       `json:"enabled"`
	KeyID      string     `json:"key_id"`
	KeyRevoked bool       `json:"key_revoked"`
	Secret     string     `json:"signing_secret"`
}

func (a *app) webhooksCommand() *cobra.Command {
	return parent("webhooks", "Have your server called when something happens",
		a.createWebhookCommand(),
		a.listWebhooksCommand(call{}),
		&cobra.Command{Use: "get ID", Short: "Show one webhook", Args: takes("webhook's id"), RunE: a.run(func(ctx context.Context, args []string) error {
			return callWebhook(ctx, a, args[0], call{}, func(w webhook) { a.printWebhooks(w) })
		})},
		a.updateWebhookCommand(),
		a.deleteWebhookCommand(call{}),
		a.deliveriesCommand(),
		a.redeliverCommand(),
		&cobra.Command{Use: "test ID", Short: "Send a test", Args: takes("webhook's id"), RunE: a.run(func(ctx context.Context, args []string) error {
			return callWebhook(ctx, a, args[0], call{method: http.MethodPost, path: "/test"}, a.printTest)
		})},
	)
}

// webhookRoutes returns where the caller's routes start, and the command that lists its webhooks.
func webhookRoutes(c call) (path, list string) {
	if c.admin {
		return "/admin" + webhooksPath, "aep admin webhooks list"
	}
	return webhooksPath, "aep webhooks list"
}

// callWebhook is showReply for the route of one webhook. The call's path is what follows the id.
func callWebhook[Reply any](ctx context.Context, a *app, id string, c call, show func(Reply)) error {
	path, list := webhookRoutes(c)
	c.path = path + "/" + url.PathEscape(id) + c.path
	return unknownID(showReply(ctx, a, c, show), "webhook", id, "`"+list+"` shows each webhook's id.")
}

type webhookList struct {
	Webhooks []webhook `json:"webhooks"`
}

func (a *app) listWebhooksCommand(c call) *cobra.Command {
	c.path, _ = webhookRoutes(c)
	return &cobra.Command{Use: "list", Short: "List webhooks, newest first", Args: takes(), RunE: a.run(func(ctx context.Context, _ []string) error {
		return showReply(ctx, a, c, func(r webhookList) { a.printWebhooks(r.Webhooks...) })
	})}
}

func (a *app) deleteWebhookCommand(c call) *cobra.Command {
	c.method = http.MethodDelete
	return &cobra.Command{Use: "delete ID", Short: "Delete a webhook", Args: takes("webhook's id"), RunE: a.run(func(ctx context.Context, args []string) error {
		return callWebhook(ctx, a, args[0], c, func(struct{}) { a.out.Printf("Deleted %s.\n", args[0]) })
	})}
}

// webhookFlags adds the flags that set fields. The map it returns has those that were given.
func webhookFlags(cmd *cobra.Command) map[string]any {
	fields := map[string]any{}
	cmd.Flags().Func("url", "the `URL` to call", func(text string) error {
		fields["target_url"] = text
		return nil
	})
	var types []string
	cmd.Flags().Func("events", "all, or `types` with commas between: session.failed, session.stalled, alert.fired, alert.cleared, an event type, or * for any event type", func(text string) error {
		types = append(types, strings.Fields(strings.ReplaceAll(text, ",", " "))...)
		fields["event_types"] = types
		if types == nil {
			return errors.New("give at least one type")
		}
		return nil
	})
	cmd.Flags().Func("format", "json, or slack for a message with a sentence and a link", func(text string) error {
		fields["format"] = text
		return nil
	})
	var filter aep.Filter
	filterFlags(cmd, &filter)
	allRuns := cmd.Flags().Bool("all-runs", false, "have no filter")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *allRuns || len(filter.Query()) > 0 {
			fields["filters"] = filter
		}
		return nil
	}
	return fields
}

// enabledFlag adds a flag that sets the field enabled to value.
func enabledFlag(cmd *cobra.Command, fields map[string]any, name string, value bool, usage string) {
	cmd.Flags().BoolFunc(name, usage, func(text string) error {
		given, err := strconv.ParseBool(text)
		fields["enabled"] = given == value
		return err
	})
}

func (a *app) createWebhookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create", Short: "Register a webhook, and print its signing secret", Args: takes(),
		Example: "  aep webhooks create --url https://example.com/hook --events session.failed,session.stalled",
	}
	fields := webhookFlags(cmd)
	enabledFlag(cmd, fields, "disabled", false, "do not call it yet")
	cmd.RunE = a.run(func(ctx context.Context, _ []string) error {
		target, given := fields["target_url"].(string)
		if !given {
			return usageError(cmd, errors.New("--url is missing"))
		}
		// The API's own default is the reference's, which has no sessions or alerts.
		if toSlack := fields["format"] == "slack" || hook.IsAtSlack(strings.TrimSpace(target)); fields["event_types"] == nil && !toSlack {
			fields["event_types"] = []string{hook.All}
		}
		return showReply(ctx, a, call{method: http.MethodPost, path: webhooksPath, body: fields}, func(w webhook) {
			a.note("Created %s. This is its signing secret, which is not shown again:", w.ID)
			a.out.Printf("%s\n", bold(w.Secret))
		})
	})
	return cmd
}

func (a *app) updateWebhookCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "update ID", Short: "Change a webhook", Args: takes("webhook's id")}
	fields := webhookFlags(cmd)
	enabledFlag(cmd, fields, "enable", true, "start calling it")
	enabledFlag(cmd, fields, "disable", false, "stop calling it")
	cmd.MarkFlagsMutuallyExclusive("enable", "disable")
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		if len(fields) == 0 {
			return usageError(cmd, errors.New("no flag says what to change"))
		}
		return callWebhook(ctx, a, args[0], call{method: http.MethodPatch, body: fields}, func(w webhook) { a.printWebhooks(w) })
	})
	return cmd
}

func (a *app) printWebhooks(webhooks ...webhook) {
	table := a.out.Table("ID", "TENANT", "STATE", "EVENTS", "URL", "KEY", "FORMAT", "RUNS")
	for _, w := range webhooks {
		state := dim("disabled")
		if w.Enabled {
			state = plain("enabled")
		}
		key := plain(cmp.Or(w.KeyID, "-"))
		if w.KeyRevoked {
			key.Text += " (revoked)"
		}
		table.Row(plain(w.ID), plain(w.Tenant), state, plain(strings.Join(w.EventTypes, ",")), plain(w.TargetURL), key,
			plain(w.Format), plain(cmp.Or(w.Filters.Query().Encode(), "all")))
	}
	table.End()
	if len(webhooks) == 0 {
		a.note("No webhooks yet. `aep webhooks create --url URL` makes one.")
	}
}
