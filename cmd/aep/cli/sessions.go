package cli

import (
	"context"
	"reflect"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// screenful is how many sessions a terminal gets unless it asks for more.
const screenful = 50

func (a *app) sessionsCommand() *cobra.Command {
	var filter aep.ListFilter
	var limit uint32
	cmd := &cobra.Command{
		Use:     "sessions",
		Short:   "List sessions, most recently active first",
		Example: "  aep sessions --status failed --since 1h",
		Args:    takes(),
	}
	cmd.Flags().StringVar(&filter.Source, "source", "", "only this `agent`'s, such as agent://planner")
	choiceFlag(cmd, &filter.Role, "role", aep.Roles, "orchestrator, subagent or standalone")
	choiceFlag(cmd, &filter.Status, "status", statuses, "running, completed, failed, stalled or waiting")
	filterFlags(cmd, &filter.Runs)
	windowFlags(cmd, &filter.Since, &filter.Until)
	cmd.Flags().Uint32Var(&limit, "limit", 0, "at most `N`, or 0 for all (default 50 in a table on a terminal, otherwise all)")

	cmd.RunE = a.run(func(ctx context.Context, _ []string) error {
		if !cmd.Flags().Changed("limit") && a.out.IsTerminal() && !a.json {
			limit = screenful
		}
		return a.sessions(ctx, filter, int(limit))
	})
	return cmd
}

func (a *app) sessions(ctx context.Context, filter aep.ListFilter, limit int) error {
	client, err := a.client()
	if err != nil {
		return err
	}
	if a.json {
		return printJSONList(a.out, `{"sessions":`, first(limit, client.Sessions(ctx, filter)))
	}
	table := a.out.Table("SESSION", "STATUS", "EVENTS", "UPDATED", "SOURCE", "TRACE")
	defer table.End()
	shown := 0
	for s, err := range client.Sessions(ctx, filter) {
		if err != nil {
			return err
		}
		if shown == limit && limit > 0 {
			table.End()
			if a.out.IsTerminal() {
				a.note("There are more; --limit 0 lists them all.")
			}
			break
		}
		shown++
		table.Row(bold(s.ID), showStatus(s.Status), plain(strconv.FormatInt(s.EventCount, 10)),
			a.showTime(s.UpdatedAt, time.DateTime), plain(s.Source), plain(s.TraceID))
	}
	switch {
	case shown > 0:
	case reflect.ValueOf(filter).IsZero():
		a.note("No sessions yet. `aep demo` plays some.")
	default:
		a.note("No sessions match.")
	}
	return nil
}
