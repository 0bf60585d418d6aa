package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func (a *app) failuresCommand() *cobra.Command {
	var q aep.FailureQuery
	cmd := &cobra.Command{
		Use:     "failures [id]",
		Short:   "List what keeps going wrong, in groups, or show one group",
		Example: "  aep failures --since 7d\n  aep failures --began-in 1.5\n  aep failures resolve e4f1c09a7b23d58",
		Args:    cobra.MaximumNArgs(1),
	}
	choiceFlag(cmd, &q.Kind, "kind", aep.FailureKinds, "error (the default), loop or block")
	choiceFlag(cmd, &q.State, "state", aep.FailureStates, "open (the default), returned, resolved, ignored or all")
	choiceFlag(cmd, &q.Sort, "sort", aep.FailureSorts, "count (the default), users, last_seen or first_seen")
	cmd.Flags().StringVar(&q.BeganIn, "began-in", "", "only those first seen in this `release`")
	markFilters(cmd, "began-in")
	filterFlags(cmd, &q.Filter)
	windowFlags(cmd, &q.Since, &q.Until)
	limit := a.limitFlag(cmd, 20)
	cmd.AddCommand(
		a.markFailureCommand("resolve", aep.FailureResolved, "Mark a group as mended; it says so if it comes back"),
		a.markFailureCommand("ignore", aep.FailureIgnored, "Leave a group out of the list, however often it comes"),
		a.markFailureCommand("reopen", aep.FailureOpen, "Undo resolve or ignore"),
	)
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		client, err := a.client()
		if err != nil {
			return err
		}
		if len(args) > 0 {
			return a.showFailure(ctx, client, args[0], q)
		}
		q.PageSize = cmp.Or(limit(), 100)
		return a.listFailures(ctx, client, q, limit())
	})
	return cmd
}

func (a *app) listFailures(ctx context.Context, client *aep.Client, q aep.FailureQuery, limit int) error {
	if a.json {
		return printJSONList(a.out, `{"failures":`, first(limit, client.Failures(ctx, q)))
	}
	shown := 0
	var covered aep.Covered
	for g, err := range client.Failures(ctx, q) {
		if err != nil {
			return err
		}
		if shown == limit && limit > 0 {
			a.note("There are more; --limit 0 lists them all.")
			break
		}
		shown++
		covered = g.Covered
		if a.out.IsTerminal() {
			a.printGroup(g)
			a.out.Printf("\n")
			continue
		}
		number := func(n int64) terminal.Span { return plain(strconv.FormatInt(n, 10)) }
		a.out.Table().Row(plain(g.ID), plain(string(g.State)), number(g.Count), number(g.Runs), number(g.Users), number(g.Recovered),
			plain(g.LastSeen.Format(time.RFC3339)), plain(g.BeganIn), plain(g.Agent), plain(g.Step), plain(g.Title()))
	}
	if shown == 0 {
		a.note("No groups match.")
	} else if a.out.IsTerminal() {
		a.note("`aep failures <id>` shows a group's runs.")
	}
	a.noteCovered(covered)
	return nil
}

// printGroup takes three lines, as a message and its figures do not fit side by side.
func (a *app) printGroup(g aep.FailureGroup) {
	indent := plain("").Pad(7)
	a.out.Line(bold(terminal.Number(g.Count)).Pad(6), plain(" "), bold(g.Title()))
	figures := []string{terminal.Count(g.Runs, "run")}
	if g.Users > 0 {
		figures = append(figures, terminal.Count(g.Users, "user"))
	}
	if g.Recovered > 0 {
		figures = append(figures, terminal.Number(g.Recovered)+" recovered")
	}
	failed := ""
	if g.FailedRuns > 0 {
		failed = ", " + terminal.Count(g.FailedRuns, "run") + " failed"
	}
	a.out.Line(indent, terminal.Cyan.Of(strings.TrimSuffix(g.Agent+" › "+g.Step, " › ")), plain("  "+strings.Join(figures, ", ")), terminal.Red.Of(failed))
	a.out.Line(indent, terminal.Dim.Of(g.ID+"  "), groupState(g),
		terminal.Dim.Of("first "+g.FirstSeen.Local().Format(time.DateOnly)+inRelease(g.BeganIn)+", last "+localMinute(g.LastSeen)))
}

func groupState(g aep.FailureGroup) terminal.Span {
	switch g.State {
	case aep.FailureReturned:
		return terminal.Red.Of("came back" + inRelease(g.ReturnedIn) + "  ")
	case aep.FailureResolved, aep.FailureIgnored:
		return terminal.Green.Of(string(g.State) + "  ")
	}
	return plain("")
}

func inRelease(release string) string {
	if release == "" {
		return ""
	}
	return " in " + release
}

func localMinute(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

func (a *app) showFailure(ctx context.Context, client *aep.Client, id string, q aep.FailureQuery) error {
	g, err := client.Failure(ctx, id, q)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.JSON(g)
	}
	a.printGroup(g)
	a.out.Printf("\nTrend     %s  from %s, %d h a step\n", trendBars(g.Trend.Counts), localMinute(g.Trend.Start), g.Trend.StepSeconds/3600)
	if len(g.Releases) > 0 {
		releases := make([]string, len(g.Releases))
		for i, r := range g.Releases {
			releases[i] = fmt.Sprintf("%s (%s)", r.Release, terminal.Number(r.Count))
		}
		a.out.Printf("Releases  %s\n", strings.Join(releases, ", "))
	}
	a.out.Printf("\n")
	table := a.out.Table("TRACE", "STARTED", "STATUS", "ERROR")
	for _, e := range g.Examples {
		table.Row(bold(e.TraceID), plain(localMinute(e.StartedAt)), showStatus(e.Status), plain(cmp.Or(e.Error, e.Input)))
	}
	table.End()
	a.noteCovered(g.Covered)
	return nil
}

func trendBars(counts []int64) string {
	bars, line := []rune("·▁▂▃▄▅▆▇█"), make([]rune, len(counts))
	most := slices.Max(append(counts, 1))
	for i, n := range counts {
		line[i] = bars[(max(n, 0)*int64(len(bars)-1)+most-1)/most]
	}
	return string(line)
}

func (a *app) markFailureCommand(verb string, state aep.FailureState, summary string) *cobra.Command {
	return &cobra.Command{Use: verb + " <id>", Short: summary, Args: takes("group's id"), RunE: a.run(func(ctx context.Context, args []string) error {
		client, err := a.client()
		if err != nil {
			return err
		}
		g, err := client.MarkFailure(ctx, args[0], state)
		if err != nil {
			return err
		}
		if a.json {
			return a.out.JSON(g)
		}
		a.out.Printf("%s is %s: %s\n", g.ID, string(g.State), g.Title())
		return nil
	})}
}
