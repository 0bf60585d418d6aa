package cli

import (
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func (a *app) sessionsCommand() *cobra.Command {
	var filter aep.ListFilter
	cmd := &cobra.Command{Use: "sessions", Short: "List sessions, most recently active first", Example: "  aep sessions --status failed --since 1h"}
	cmd.Flags().StringVar(&filter.Source, "source", "", "only this `agent`'s, such as agent://planner")
	choiceFlag(cmd, &filter.Role, "role", aep.Roles, "orchestrator, subagent or standalone")
	choiceFlag(cmd, &filter.Status, "status", statuses, "running, completed, failed, stalled or waiting")
	return list[aep.Session]{
		noun: "sessions", items: (*aep.Client).Sessions, headings: []string{"SESSION", "STATUS", "EVENTS", "UPDATED", "SOURCE", "TRACE"},
		row: func(s aep.Session) []terminal.Span {
			return []terminal.Span{
				bold(s.ID), showStatus(s.Status), plain(strconv.FormatInt(s.EventCount, 10)), a.showTime(s.UpdatedAt, time.DateTime), plain(s.Source), plain(s.TraceID),
			}
		},
	}.bind(a, cmd, &filter)
}
