package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

type delivery struct {
	ID        string `json:"id"`
	CreatedAt string `json:"created_at"`
	EventType string `json:"event_type"`
	SessionID string `json:"session_id"`
	Status    string `json:"status"`
	Attempts  int    `json:"attempts"`
	LastError string `json:"last_error"`
}

func (a *app) deliveriesCommand() *cobra.Command {
	type reply struct {
		Deliveries []delivery `json:"deliveries"`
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
			table := a.out.Table("QUEUED", "TYPE", "SESSION", "STATUS", "ATTEMPTS", "LAST ERROR", "ID")
			for _, d := range r.Deliveries {
				table.Row(a.showTime(d.CreatedAt, time.DateTime), plain(d.EventType), plain(d.SessionID), plain(d.Status),
					plain(strconv.Itoa(d.Attempts)), plain(d.LastError), plain(d.ID))
			}
			table.End()
			if len(r.Deliveries) == 0 {
				a.note("No deliveries match.")
			}
		})
	})
	return cmd
}

func (a *app) redeliverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "redeliver ID", Short: "Send a webhook's failed deliveries again, or any one delivery", Args: takes("webhook's id"),
		Example: "  aep webhooks redeliver wh_... --since 2d\n  aep webhooks redeliver wh_... --delivery whd_...",
		PreRunE: refuseEmpty("delivery"),
	}
	var window struct {
		Since time.Time `json:"since,omitzero"`
		Until time.Time `json:"until,omitzero"`
	}
	windowFlags(cmd, &window.Since, &window.Until)
	one := cmd.Flags().String("delivery", "", "only the delivery with this `id`, whatever its status")
	cmd.MarkFlagsMutuallyExclusive("delivery", "since")
	cmd.MarkFlagsMutuallyExclusive("delivery", "until")
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		if *one != "" {
			return a.redeliverOne(ctx, args[0], *one)
		}
		type reply struct {
			Queued int `json:"queued"`
		}
		return callWebhook(ctx, a, args[0], call{method: http.MethodPost, path: "/redeliver", body: window}, func(r reply) {
			a.out.Printf("Queued %s again.\n", terminal.Count(r.Queued, "failed call"))
		})
	})
	return cmd
}

func (a *app) redeliverOne(ctx context.Context, webhookID, id string) error {
	path := webhooksPath + "/" + url.PathEscape(webhookID) + "/deliveries/" + url.PathEscape(id) + "/redeliver"
	err := showReply(ctx, a, call{method: http.MethodPost, path: path}, func(d delivery) { a.out.Printf("Queued %s again.\n", d.ID) })
	if errors.Is(err, aep.ErrNotFound) {
		return withAdvice(fmt.Errorf("there is no delivery %q of a webhook %q", id, webhookID), "`aep webhooks deliveries ID` shows each delivery's id.")
	}
	return err
}
