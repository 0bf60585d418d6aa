package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func (a *app) diffCommand() *cobra.Command {
	var among aep.Filter
	cmd := &cobra.Command{
		Use:     "diff TRACE [OTHER]",
		Short:   "Show where two runs part, or a run and the nearest that went well",
		Example: "  aep diff trc_bad trc_good\n  aep diff trc_bad --release 1.4",
		Args: func(cmd *cobra.Command, args []string) error {
			return takes([]string{"trace id", "other trace id"}[:min(max(len(args), 1), 2)]...)(cmd, args)
		},
		ValidArgsFunction: a.completeIDs(traceID),
	}
	filterFlags(cmd, &among)
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		client, err := a.client()
		if err != nil {
			return err
		}
		var diff aep.Diff
		if len(args) == 2 {
			diff, err = client.Diff(ctx, args[0], args[1])
		} else {
			diff, err = client.DiffWithGood(ctx, args[0], among)
		}
		if err != nil {
			return err
		}
		if a.json {
			return a.out.JSON(diff)
		}
		a.diff(diff)
		return nil
	})
	return cmd
}

var sideStyles = map[string]terminal.Style{"a": terminal.Red, "b": terminal.Green}

func (a *app) diff(d aep.Diff) {
	for i, w := range []aep.Workflow{d.A, d.B} {
		side := []string{"a", "b"}[i]
		a.out.Printf("%s  %s  %s  %s\n", sideStyles[side].Of(strings.ToUpper(side)), bold(w.TraceID), showStatus(w.Status),
			spaced(w.Name, w.ConversationID, w.Release, took(w.DurationMS), costOf(w.Usage), showScores(w.Scores)))
	}
	a.out.Printf("\n%s\n\n", d.Summary)
	for n, row := range d.Rows {
		step, mark := cmp.Or(row.A, row.B), terminal.Yellow.Of("differs")
		switch {
		case row.B == nil:
			mark = sideStyles["a"].Of("only A")
		case row.A == nil:
			mark = sideStyles["b"].Of("only B")
		case row.Same():
			mark = dim("same")
		}
		line := []terminal.Span{dim(fmt.Sprintf("%3d  ", n)), mark.Pad(len("differs  ")), bold(step.Kind)}
		if step.Kind != "outcome" || row.Same() {
			line = append(line, bold(strings.TrimRight(" "+step.Name, " ")))
		}
		if len(row.Changes) == 0 {
			line = append(line, dim("  "+strings.Join(strings.Fields(step.Text), " ")), terminal.Red.Of(strings.TrimRight("  "+step.Error, " ")))
		}
		a.out.Line(line...)
		for _, change := range row.Changes {
			a.changedSide(change.Field, "a", change)
			a.changedSide("", "b", change)
		}
	}
	if d.Truncated {
		a.note("\nA run was too long to be compared whole.")
	}
}

func (a *app) changedSide(label, side string, change aep.Change) {
	a.out.Printf("     %s %s ", dim(label).Pad(len("instructions")), sideStyles[side].Of(strings.ToUpper(side)))
	for _, part := range change.Parts {
		if part.In == side || part.In == "both" {
			a.out.Printf("%s", sideStyles[part.In].Of(strings.ReplaceAll(part.Text, "\n", "↵")))
		}
	}
	a.out.Printf("\n")
}
