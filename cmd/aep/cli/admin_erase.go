package cli

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

const (
	erasuresPath = "/admin/erasures"
	erasurePoll  = time.Second
)

type erasureReply struct {
	Erasure struct {
		ID       string `json:"id"`
		Status   string `json:"status"`
		Events   int    `json:"eventsDeleted"`
		Sessions int    `json:"sessionsDeleted"`
	} `json:"erasure"`
}

func (a *app) eraseCommand() *cobra.Command {
	var tenant string
	var yes bool
	erase := func(cmd *cobra.Command, request func(id string) map[string]any) *cobra.Command {
		cmd.Flags().BoolVar(&yes, "yes", false, "confirm that the events are to be deleted for good (required)")
		cmd.RunE = a.run(func(ctx context.Context, args []string) error {
			body := request(args[0])
			if body["tenantId"] == "" {
				return usageError(cmd, errors.New("say whose events these are: the tenant is missing"))
			}
			if !yes {
				return usageError(cmd, errors.New("an erasure cannot be undone; add --yes to go ahead"))
			}
			return a.erase(ctx, body)
		})
		return cmd
	}
	within := func(scope, idName, field string) *cobra.Command {
		cmd := &cobra.Command{Use: scope + " ID --tenant-id TENANT --yes", Short: "Erase the events of one " + scope, Args: takes(idName)}
		cmd.Flags().StringVar(&tenant, "tenant-id", "", "the "+scope+"'s `tenant` (required)")
		return erase(cmd, func(id string) map[string]any { return map[string]any{"tenantId": cmp.Or(tenant, a.tenant), field: id} })
	}
	return parent("erase", "Delete the events of a session, a workflow or a tenant for good",
		within("session", "session id", "sessionId"),
		within("workflow", "trace id", "traceId"),
		erase(&cobra.Command{Use: "tenant TENANT --yes", Short: "Erase all of a tenant's events; its keys and projects stay", Args: takes("tenant")},
			func(id string) map[string]any { return map[string]any{"tenantId": id, "wholeTenant": true} }),
	)
}

// erase returns once the erasure is done.
func (a *app) erase(ctx context.Context, request map[string]any) error {
	client, err := a.adminClient()
	if err != nil {
		return err
	}
	var r erasureReply
	if err := client.Do(ctx, http.MethodPost, erasuresPath, nil, request, &r); err != nil {
		return err
	}
	if r.Erasure.Status != "done" {
		a.note("Waiting for erasure %s. The server finishes it also if you stop this command.", r.Erasure.ID)
	}
	path := erasuresPath + "/" + r.Erasure.ID
	for r.Erasure.Status != "done" {
		if err := retry.Sleep(ctx, erasurePoll); err != nil {
			return err
		}
		if err := client.Do(ctx, http.MethodGet, path, nil, nil, &r); err != nil {
			return err
		}
	}
	return showReply(ctx, a, call{admin: true, path: path}, func(r erasureReply) {
		a.out.Printf("Erased %s and %s.\n", terminal.Count(r.Erasure.Events, "event"), terminal.Count(r.Erasure.Sessions, "session"))
		if r.Erasure.Events == 0 {
			a.note("Nothing of it was stored. If you expected events, check the id and the tenant.")
		}
	})
}
