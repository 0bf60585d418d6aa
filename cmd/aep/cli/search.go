package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
)

func (a *app) searchCommand() *cobra.Command {
	var filter aep.SearchFilter
	cmd := &cobra.Command{
		Use:     "search [TEXT...]",
		Short:   "Find events across sessions, newest first",
		Example: "  aep search connection refused --since 24h\n  aep search --tool web_search --label env=prod",
	}
	choiceFlag(cmd, &filter.Type, "type", aep.Types, "only this event type")
	flags := cmd.Flags()
	flags.StringVar(&filter.Source, "source", "", "only this `agent`'s, such as agent://planner")
	flags.StringVar(&filter.Tool, "tool", "", "only calls and results of the tool with this `name`")
	flags.StringArrayVar(&filter.Labels, "label", nil, "only events with this label, as `name=value`; may be repeated")
	markFilters(cmd, "label")
	filterFlags(cmd, &filter.Runs)
	windowFlags(cmd, &filter.Since, &filter.Until)
	limit := a.limitFlag(cmd, screenful)

	cmd.RunE = a.run(func(ctx context.Context, words []string) error {
		filter.Text, filter.PageSize = strings.Join(words, " "), min(limit(), 500)
		return a.search(ctx, filter, limit())
	})
	return cmd
}

func (a *app) search(ctx context.Context, filter aep.SearchFilter, limit int) error {
	client, err := a.client()
	if err != nil {
		return err
	}
	results := first(limit, client.Search(ctx, filter))
	if a.json {
		return printJSONList(a.out, `{"results":`, results)
	}
	table := a.out.Table("TIME", "TYPE", "SESSION", "ID", "MATCH")
	defer table.End()
	shown := 0
	for result, err := range results {
		if err != nil {
			return err
		}
		shown++
		e := result.Event.Event
		table.Row(a.showTime(e.Time, time.DateTime), showType(e.Type), bold(e.SessionID), plain(e.ID), plain(a.showMatch(result)))
	}
	table.End()
	switch shown {
	case 0:
		a.note("No events match.")
	case limit:
		a.note("These are the newest %d; --limit 0 lists them all.", limit)
	}
	return nil
}

// showMatch falls back on the payload where no text was asked for.
func (a *app) showMatch(result aep.SearchResult) string {
	// A terminal cuts the line at its edge, so little may come before the hit.
	const gistBytes, terminalLead = 200, 12
	if result.Match == "" {
		text := gist(result.Event.Event)
		if len(text) > gistBytes && a.out.IsTerminal() {
			return eventjson.Clip(text, gistBytes) + "…"
		}
		return text
	}
	match := []rune(result.Match)
	if skipped := result.MatchAt.Start - terminalLead; a.out.IsTerminal() && skipped > 1 && skipped < len(match) {
		return "…" + string(match[skipped:])
	}
	return result.Match
}
