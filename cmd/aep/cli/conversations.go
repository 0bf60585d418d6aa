package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
)

func (a *app) conversationsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "conversations", Short: "List conversations, with their first question, errors, cost and scores",
		Example: "  aep conversations --score 'satisfaction<5' --since 7d",
	}
	return list[aep.Conversation]{
		noun: "conversations", items: (*aep.Client).Conversations,
		headings: []string{"CONVERSATION", "STATUS", "TURNS", "ERRORS", "COST", "SCORES", "UPDATED", "USER", "ASKED"},
		row: func(c aep.Conversation) []terminal.Span {
			turns := number(c.Runs)
			if c.Truncated {
				turns = plain(fmt.Sprint(c.Runs, "+"))
			}
			return []terminal.Span{
				bold(c.ID), showStatus(c.Status), turns, number(c.ErrorCount), plain(cmp.Or(costOf(c.Usage), "-")),
				plain(cmp.Or(showScores(c.Scores), "-")), a.showTime(c.UpdatedAt, time.DateTime), plain(cmp.Or(c.UserID, "-")), plain(c.Input),
			}
		},
	}.bind(a, cmd, new(aep.ListFilter))
}

func (a *app) conversationCommand() *cobra.Command {
	var whole bool
	cmd := &cobra.Command{
		Use: "conversation ID", Short: "Print a conversation's transcript, each message once",
		Example: "  aep conversation chat-42", Args: takes("conversation id"),
	}
	cmd.Flags().BoolVar(&whole, "whole", false, "on a terminal too, print instructions and tools' results whole")
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		client, err := a.client()
		if err != nil {
			return err
		}
		return notFound(a.transcript(ctx, client, args[0], whole || !a.out.IsTerminal()), "conversation", args[0])
	})
	return cmd
}

func costOf(u *aep.Usage) string {
	if u == nil {
		return ""
	}
	return dollars(u.CostUSD, u.UnpricedCalls)
}

// spaced joins the texts that are not empty.
func spaced(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "  ")
}

func (a *app) transcript(ctx context.Context, client *aep.Client, id string, whole bool) error {
	page, err := client.Conversation(ctx, id)
	if err != nil {
		return err
	}
	if page.NextCursor != "" {
		for turn, err := range client.Turns(ctx, id, len(page.Turns)) {
			if err != nil {
				return err
			}
			page.Turns = append(page.Turns, turn)
		}
		page.NextCursor = ""
	}
	if a.json {
		return a.out.JSON(page)
	}
	a.out.Printf("%s  %s\n", bold(page.ID), spaced(page.UserID, terminal.Count(page.Runs, "turn"), costOf(page.Usage), showScores(page.Scores)))
	for _, turn := range page.Turns {
		a.turn(turn, whole)
	}
	return nil
}

func (a *app) turn(turn aep.Turn, whole bool) {
	a.out.Printf("\n%s  %s  %s  %s\n", bold(fmt.Sprint("Turn ", turn.Number)), showStatus(turn.Status),
		spaced(took(turn.DurationMS), costOf(turn.Usage), showScores(turn.Scores)), dim(turn.TraceID))
	if turn.Truncated {
		a.said(dim("…"), "Only the end of this run is shown.", true)
	}
	for _, m := range turn.Messages {
		switch {
		case m.Error != "":
			a.said(terminal.Red.Of("error"), cmp.Or(m.Text, m.Error), true)
		case m.Role == messages.Tool:
			a.said(terminal.Cyan.Of("result"), m.Text, whole)
		case m.Role == messages.User:
			a.said(terminal.Blue.Of(m.Role), m.Text, true)
		case m.Text != "":
			a.said(terminal.Magenta.Of(m.Role), m.Text, whole || m.Role != messages.System)
		}
		for _, call := range m.ToolCalls {
			a.said(terminal.Cyan.Of("call"), call.Name+" "+call.Arguments, whole)
		}
	}
	if turn.Failure != "" {
		a.said(terminal.Red.Of("failed"), turn.Failure, true)
	}
	if turn.ResumedBy != "" {
		a.said(dim("resumed"), "by "+turn.ResumedBy, true)
	}
}

// said prints a text beside a label: whole and indented, so that none of its lines can pass for another's, or else on one line.
func (a *app) said(label terminal.Span, text string, whole bool) {
	label = label.Pad(len("assistant"))
	if !whole {
		a.out.Line(label, plain("  "), dim(strings.Join(strings.Fields(text), " ")))
		return
	}
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		a.out.Printf("%s  %s\n", label, strings.ReplaceAll(strings.TrimRight(line, "\r"), "\t", "    "))
		label = plain("").Pad(len("assistant"))
	}
}
