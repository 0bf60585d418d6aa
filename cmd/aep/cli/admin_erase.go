package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func (a *app) eraseCommand() *cobra.Command {
	var what aep.ErasureRequest
	var yes bool
	erase := func(cmd *cobra.Command, name func(id string)) *cobra.Command {
		cmd.Flags().BoolVar(&yes, "yes", false, "confirm that the events are to be deleted for good (required)")
		cmd.RunE = a.run(func(ctx context.Context, args []string) error {
			name(args[0])
			if what.TenantID == "" {
				return usageError(cmd, errors.New("say whose events these are: the tenant is missing"))
			}
			if !yes {
				return usageError(cmd, errors.New("an erasure cannot be undone; add --yes to go ahead"))
			}
			return a.erase(ctx, what)
		})
		return cmd
	}
	within := func(scope, summary, idName string, field *string) *cobra.Command {
		cmd := &cobra.Command{Use: scope + " ID --tenant-id TENANT --yes", Short: summary, Args: takes(idName)}
		cmd.Flags().StringVar(&what.TenantID, "tenant-id", "", "the "+scope+"'s `tenant` (required)")
		return erase(cmd, func(id string) { what.TenantID, *field = cmp.Or(what.TenantID, a.tenant), id })
	}
	return parent("erase", "Delete the events of a session, a workflow, a user or a tenant for good",
		within("session", "Erase the events of one session", "session id", &what.SessionID),
		within("workflow", "Erase the events of one workflow", "trace id", &what.TraceID),
		within("user", "Erase all the runs of one user, with their scores", "user id", &what.UserID),
		erase(&cobra.Command{Use: "tenant TENANT --yes", Short: "Erase all of a tenant's events; its keys and projects stay", Args: takes("tenant")},
			func(id string) { what.TenantID, what.WholeTenant = id, true }),
	)
}

// erase returns once the erasure is done.
func (a *app) erase(ctx context.Context, what aep.ErasureRequest) error {
	client, err := a.adminClient()
	if err != nil {
		return err
	}
	erasure, err := client.Erase(ctx, what)
	if err == nil && erasure.FinishedAt.IsZero() {
		a.note("Waiting for erasure %s. The server finishes it also if you stop this command.", erasure.ID)
		erasure, err = client.AwaitErasure(ctx, erasure.ID)
	}
	if err != nil {
		return err
	}
	return showReply(ctx, a, call{admin: true, path: "/admin/erasures/" + erasure.ID}, func(struct{}) {
		a.out.Printf("Erased %s and %s.\n", terminal.Count(erasure.Events, "event"), terminal.Count(erasure.Sessions, "session"))
		if erasure.Events == 0 {
			a.note("Nothing of it was stored. If you expected events, check the id and the tenant.")
		}
	})
}
