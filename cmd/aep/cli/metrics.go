package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func (a *app) metricsCommand() *cobra.Command {
	var window aep.Window
	cmd := &cobra.Command{
		Use:   "metrics",
		Short: "Count events, sessions and workflows, as JSON",
		Args:  takes(),
		RunE: a.run(func(ctx context.Context, _ []string) error {
			a.json = true
			return showReply[any](ctx, a, call{path: "/metrics", query: window.Query()}, nil)
		}),
	}
	windowFlags(cmd, &window.Since, &window.Until)
	return cmd
}
