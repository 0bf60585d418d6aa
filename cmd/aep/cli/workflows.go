package cli

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
)

func (a *app) workflowsCommand() *cobra.Command {
	var filter aep.ListFilter
	cmd := &cobra.Command{
		Use: "workflows", Aliases: []string{"runs"}, Short: "List runs, with what each was asked and how it went",
		Example: "  aep workflows --status failed --release 1.5\n  aep workflows --score 'thumbs<0.5' --sort cost --since 7d",
	}
	choiceFlag(cmd, &filter.Sort, "sort", aep.WorkflowSorts, "time, duration, cost, tokens or errors; the highest come first")
	return list[aep.Workflow]{
		noun: "workflows", items: (*aep.Client).Workflows, headings: []string{"TRACE", "STATUS", "STARTED", "TOOK", "COST", "NAME", "USER", "ASKED, AND THE OUTCOME"},
		row: func(w aep.Workflow) []terminal.Span {
			return []terminal.Span{
				bold(w.TraceID), showStatus(w.Status), a.showTime(w.StartedAt, time.DateTime), plain(took(w.DurationMS)), plain(cmp.Or(costOf(w.Usage), "-")),
				plain(cmp.Or(w.Name, w.Source)), plain(cmp.Or(w.UserID, "-")), plain(a.exchange(w)),
			}
		},
	}.bind(a, cmd, &filter)
}

// exchange leaves room for the outcome on a terminal, which cuts the line at its edge.
func (a *app) exchange(w aep.Workflow) string {
	const askedBytes = 40
	asked, outcome := w.Input, cmp.Or(w.Failure, w.Output)
	if asked == "" || outcome == "" {
		return asked + outcome
	}
	if a.out.IsTerminal() && len(asked) > askedBytes {
		asked = eventjson.Clip(asked, askedBytes) + "…"
	}
	return asked + " → " + outcome
}
