package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func (a *app) regressionSetCommand() *cobra.Command {
	var filter aep.ListFilter
	var limit uint32
	var path string
	cmd := &cobra.Command{
		Use:     "regression-set",
		Short:   "Save runs as test cases in JSON Lines: input, output, tool calls, failure and scores",
		Example: "  aep regression-set --status failed --since 7d --out failed.jsonl",
		Args:    takes(),
	}
	filterFlags(cmd, &filter.Runs)
	windowFlags(cmd, &filter.Since, &filter.Until)
	choiceFlag(cmd, &filter.Sort, "sort", aep.WorkflowSorts, "time, duration, cost, tokens or errors, highest first")
	cmd.Flags().Uint32Var(&limit, "limit", 0, "at most `N` (default all)")
	cmd.Flags().StringVar(&path, "out", "", "write to this `file` instead of standard output")

	cmd.RunE = a.run(func(ctx context.Context, _ []string) error {
		client, err := a.client(aep.WithCompleteReads())
		if err != nil {
			return err
		}
		download, err := client.RegressionSet(ctx, filter, int(limit))
		if err != nil {
			return err
		}
		defer download.Close()
		return a.deliver(path, download)
	})
	return cmd
}
