package cli

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

const webhooksPath = "/webhooks"

type webhook struct {
	ID         string   `json:"id"`
	Tenant     string   `json:"tenant_id"`
	TargetURL  string   `json:"target_url"`
	EventTypes []string `json:"event_types"`
	Enabled    bool     `json:"enabled"`
	Secret     string   `json:"signing_secret"`
}

func (a *app) webhooksCommand() *cobra.Command {
	return parent("webhooks", "Have your server called when something happens",
		a.createWebhookCommand(),
		&cobra.Command{Use: "list", Short: "List webhooks, newest first", Args: takes(), RunE: a.run(func(ctx context.Context, _ []string) error {
			type reply struct {
				Webhooks []webhook `json:"webhooks"`
			}
			return showReply(ctx, a, call{path: webhooksPath}, func(r reply) { a.printWebhooks(r.Webhooks...) })
		})},
		&cobra.Command{Use: "get ID", Short: "Show one webhook", Args: takes("webhook's id"), RunE: a.run(func(ctx context.Context, args []string) error {
			return callWebhook(ctx, a, args[0], call{}, func(w webhook) { a.printWebhooks(w) })
		})},
		a.updateWebhookCommand(),
		&cobra.Command{Use: "delete ID", Short: "Delete a webhook", Args: takes("webhook's id"), RunE: a.run(func(ctx context.Context, args []string) error {
			return callWebhook(ctx, a, args[0], call{method: http.MethodDelete}, func(struct{}) { a.out.Printf("Deleted %s.\n", args[0]) })
		})},
		a.deliveriesCommand(),
	)
}

// callWebhook is showReply for the route of one webhook. The call's path is what follows the id.
func callWebhook[Reply any](ctx context.Context, a *app, id string, c call, show func(Reply)) error {
	c.path = webhooksPath + "/" + url.PathEscape(id) + c.path
	return unknownID(showReply(ctx, a, c, show), "webhook", id, "`aep webhooks list` shows each webhook's id.")
}

// webhookFlags adds the flags that set fields. The map it returns has those that were given.
func webhookFlags(cmd *cobra.Command) map[string]any {
	fields := map[string]any{}
	cmd.Flags().Func("url", "the `URL` to call", func(text string) error {
		fields["target_url"] = text
		return nil
	})
	var types []string
	cmd.Flags().Func("events", "event `types`, session.failed or session.stalled, with commas between; * is every event", func(text string) error {
		types = append(types, strings.Fields(strings.ReplaceAll(text, ",", " "))...)
		if fields["event_types"] = types; types == nil {
			return errors.New("give at least one type")
		}
		return nil
	})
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
		if fields["target_url"] == nil {
			return usageError(cmd, errors.New("--url is missing"))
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
	table := a.out.Table("ID", "TENANT", "STATE", "EVENTS", "URL")
	for _, w := range webhooks {
		state := dim("disabled")
		if w.Enabled {
			state = plain("enabled")
		}
		table.Row(plain(w.ID), plain(w.Tenant), state, plain(strings.Join(w.EventTypes, ",")), plain(w.TargetURL))
	}
	table.End()
	if len(webhooks) == 0 {
		a.note("No webhooks yet. `aep webhooks create --url URL` makes one.")
	}
}

func (a *app) deliveriesCommand() *cobra.Command {
	type reply struct {
		Deliveries []struct {
			CreatedAt string `json:"created_at"`
			EventType string `json:"event_type"`
			SessionID string `json:"session_id"`
			Status    string `json:"status"`
			Attempts  int    `json:"attempts"`
			LastError string `json:"last_error"`
		} `json:"deliveries"`
	}
	cmd := &cobra.Command{Use: "deliveries ID", Short: "Show a webhook's deliveries, newest first", Args: takes("webhook's id")}
	var window aep.Window
	var status string
	windowFlags(cmd, &window.Since, &window.Until)
	choiceFlag(cmd, &status, "status", []string{"pending", "success", "failed"}, "only deliveries that are pending, success or failed")
	limit := cmd.Flags().Int("limit", 100, "show at most this `many`")
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		query := window.Query()
		query.Set("limit", strconv.Itoa(*limit))
		query.Set("status", status)
		return callWebhook(ctx, a, args[0], call{path: "/deliveries", query: query}, func(r reply) {
			table := a.out.Table("QUEUED", "TYPE", "SESSION", "STATUS", "ATTEMPTS", "LAST ERROR")
			for _, d := range r.Deliveries {
				table.Row(a.showTime(d.CreatedAt, time.DateTime), plain(d.EventType), plain(d.SessionID), plain(d.Status), plain(strconv.Itoa(d.Attempts)), plain(d.LastError))
			}
			table.End()
			if len(r.Deliveries) == 0 {
				a.note("No deliveries match.")
			}
		})
	})
	return cmd
}
