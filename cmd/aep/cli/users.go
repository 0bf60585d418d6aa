package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func (a *app) usersCommand() *cobra.Command {
	var filter aep.ListFilter
	cmd := &cobra.Command{Use: "users", Short: "List users, with their runs, failures, cost and scores", Example: "  aep users --sort cost --since 30d"}
	choiceFlag(cmd, &filter.Sort, "sort", aep.UserSorts, "time, runs, failures, errors, cost or tokens; the highest come first")
	return list[aep.User]{
		noun: "users", items: (*aep.Client).Users, headings: []string{"USER", "RUNS", "FAILED", "ERRORS", "TOKENS", "COST", "LAST SEEN", "SCORES"},
		row: func(u aep.User) []terminal.Span {
			return []terminal.Span{
				bold(u.ID), number(u.Runs), number(u.FailedRuns), number(u.ErrorCount), number(u.Tokens), plain(dollars(u.CostUSD, 0)), a.showTime(u.LastSeen, time.DateTime),
				plain(showScores(u.Scores)),
			}
		},
	}.bind(a, cmd, &filter)
}
