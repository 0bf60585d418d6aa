package cli

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

const deadLettersPath = "/admin/dead-letters"

// replayTimeout is how long the server may work on a replay before it answers.
const replayTimeout = 10 * time.Minute

func (a *app) deadLettersCommand() *cobra.Command {
	var limit int
	list := &cobra.Command{
		Use: "list", Short: "List them, with the reason for each", Args: takes(),
		RunE: a.run(func(ctx context.Context, _ []string) error { return a.listDeadLetters(ctx, limit) }),
	}
	list.Flags().IntVar(&limit, "limit", 100, "at most `N`, up to 1000")
	return parent("dead-letters", "List and replay records that could not be stored",
		list,
		&cobra.Command{Use: "replay", Short: "Send them through the pipeline again", Args: takes(), RunE: a.run(a.replayDeadLetters)},
	)
}

func (a *app) listDeadLetters(ctx context.Context, limit int) error {
	type reply struct {
		Letters []struct {
			Time    string `json:"ts"`
			Tenant  string `json:"tenant_id"`
			Session string `json:"session_id"`
			Event   string `json:"event_id"`
			Reason  string `json:"reason"`
		} `json:"dead_letters"`
		Total int `json:"total"`
	}
	request := call{admin: true, path: deadLettersPath, query: url.Values{"limit": {strconv.Itoa(limit)}}}
	return showReply(ctx, a, request, func(r reply) {
		table := a.out.Table("TIME", "TENANT", "SESSION", "EVENT", "REASON")
		for _, l := range r.Letters {
			table.Row(a.showTime(l.Time, time.DateTime), plain(l.Tenant), plain(l.Session), plain(l.Event), plain(l.Reason))
		}
		table.End()
		if r.Total == 0 {
			a.note("No dead letters.")
		} else {
			a.note("%s in all. Once the cause is fixed, run `aep admin dead-letters replay`.", terminal.Count(r.Total, "dead letter"))
		}
	})
}

func (a *app) replayDeadLetters(ctx context.Context, _ []string) error {
	type reply struct {
		Replayed int `json:"replayed"`
	}
	request := call{admin: true, method: http.MethodPost, path: deadLettersPath + "/replay"}
	if a.timeout == "" {
		request.options = []aep.Option{aep.WithIdleTimeout(replayTimeout)}
	}
	return showReply(ctx, a, request, func(r reply) { a.out.Printf("Replayed %s.\n", terminal.Count(r.Replayed, "dead letter")) })
}
