package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/tree"
)

func (a *app) workflowCommand() *cobra.Command {
	var graph bool
	cmd := &cobra.Command{
		Use:               "workflow TRACE",
		Short:             "Show a run's question, outcome and cost, and its agents as a tree",
		Args:              takes("trace id"),
		ValidArgsFunction: a.completeIDs(traceID),
		RunE: a.run(func(ctx context.Context, args []string) error {
			client, err := a.client()
			if err != nil {
				return err
			}
			show := a.workflow
			if graph {
				show = a.graph
			}
			return notFound(show(ctx, client, args[0]), "trace", args[0])
		}),
	}
	cmd.Flags().BoolVar(&graph, "graph", false, "show its events instead, each under its cause")
	return cmd
}

func (a *app) workflow(ctx context.Context, client *aep.Client, trace string) error {
	w, err := client.Workflow(ctx, trace)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.JSON(w)
	}
	a.introduceWorkflow(w)
	headings := []string{"AGENT", "STATUS", "EVENTS", "ERRORS", "TOOK"}
	if w.Usage != nil {
		headings = append(headings, "TOKENS", "COST")
	}
	table := a.out.Table(append(headings, "SESSION")...)
	defer table.End()
	var add func(nodes []aep.Node, above terminal.Branch)
	add = func(nodes []aep.Node, above terminal.Branch) {
		for i, node := range nodes {
			s, branch := node.Session, above.Child(i == len(nodes)-1)
			name := a.out.Draw(branch) + s.Source
			if node.Orphan {
				name += " (parent missing)"
			} else if node.Cycle {
				name += " (cycle)"
			}
			row := []terminal.Span{
				plain(name), showStatus(s.Status), plain(fmt.Sprint(s.EventCount)), plain(fmt.Sprint(s.ErrorCount)),
				dim(elapsed(s.StartedAt, s.UpdatedAt)),
			}
			if u := node.Usage; u != nil {
				row = append(row, number(u.TotalTokens), plain(dollars(u.CostUSD, u.UnpricedCalls)))
			} else if w.Usage != nil {
				row = append(row, dim("-"), dim("-"))
			}
			table.Row(append(row, plain(s.ID))...)
			add(node.Children, branch)
		}
	}
	add(w.Tree, terminal.Branch{})
	return nil
}

func (a *app) introduceWorkflow(w aep.Workflow) {
	duration := elapsed(w.StartedAt, w.UpdatedAt)
	if w.DurationMS > 0 {
		duration = took(w.DurationMS)
	}
	a.out.Printf("%s  %s  %s\n%s and %s in %s\n", bold(w.TraceID), showStatus(w.Status), w.Name,
		terminal.Count(w.SessionCount, "session"), terminal.Count(w.EventCount, "event"), duration)
	if u := w.Usage; u != nil {
		a.out.Printf("%s (%s in, %s out), %s\n", terminal.Count(u.TotalTokens, "token"), number(u.InputTokens), number(u.OutputTokens),
			dollars(u.CostUSD, u.UnpricedCalls))
	}
	for _, line := range []struct {
		label terminal.Span
		text  string
	}{
		{dim("Asked"), w.Input}, {dim("Answered"), w.Output}, {terminal.Red.Of("Failed"), w.Failure},
		{dim("Resumed"), w.ResumedBy}, {dim("Scores"), showScores(w.Scores)},
	} {
		if line.text != "" {
			a.out.Printf("%s %s\n", line.label.Pad(len("Answered")), line.text)
		}
	}
	a.out.Printf("\n")
}

func (a *app) graph(ctx context.Context, client *aep.Client, trace string) error {
	g, err := client.Graph(ctx, trace)
	if err != nil {
		return err
	}
	crossings := 0
	for _, edge := range g.Edges {
		if edge.CrossSession {
			crossings++
		}
	}
	if a.json {
		return a.out.JSON(struct {
			aep.Graph
			SessionCount int `json:"session_count"`
			EventCount   int `json:"event_count"`
			EdgeCount    int `json:"edge_count"`
			Crossings    int `json:"cross_session_edge_count"`
		}{g, len(g.Sessions), len(g.Nodes), len(g.Edges), crossings})
	}
	a.out.Printf("%s\n%s in %s, with %s, %d of them between sessions\n\n", bold(g.TraceID),
		terminal.Count(len(g.Nodes), "event"), terminal.Count(len(g.Sessions), "session"), terminal.Count(len(g.Edges), "link"), crossings)

	causes := tree.Parents(g.Nodes, func(e *aep.StoredEvent) (own, cause string) { return e.ID, e.CausationID })
	// Whether an event is its cause's last effect shows only once the walk has gone on.
	type row struct {
		event, depth int
		last         bool
	}
	var rows []row
	var previous []int // the latest row at each depth
	depth := 0
	for step := range tree.New(causes).Walk {
		if step.Leave {
			depth--
			continue
		}
		if depth < len(previous) {
			rows[previous[depth]].last = false
		}
		previous = append(previous[:depth], len(rows))
		rows = append(rows, row{step.Node, depth, true})
		depth++
	}

	branches := []terminal.Branch{{}}
	for i, r := range rows {
		event, branch := g.Nodes[r.event], branches[r.depth].Child(r.last)
		if i > 0 && r.last && rows[i-1].depth == r.depth-1 {
			branch = branches[r.depth].Continue() // an only effect, so a chain does not drift right
		}
		branches = append(branches[:r.depth+1], branch)
		line := []terminal.Span{dim(a.out.Draw(branch)), showType(event.Type), plain("  ")}
		if cause := causes[r.event]; cause == tree.None || g.Nodes[cause].SessionID != event.SessionID {
			line = append(line, bold(event.Source), plain("  "))
		}
		if !a.out.IsTerminal() {
			line = append(line, plain(event.ID+"  "))
		}
		a.out.Line(append(line, plain(gist(event.Event)))...)
	}
	return nil
}
