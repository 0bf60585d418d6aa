package cli

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

const alertsPath = "/alerts"

func (a *app) alertsCommand() *cobra.Command {
	onOne := func(verb, summary string, run func(ctx context.Context, id string) error) *cobra.Command {
		return &cobra.Command{Use: verb + " ID", Short: summary, Args: takes("alert's id"), RunE: a.run(func(ctx context.Context, args []string) error {
			return unknownID(run(ctx, args[0]), "alert", args[0], "`aep alerts list` shows each alert's id.")
		})}
	}
	to := func(method, id, rest string, body any) call {
		return call{method: method, path: alertsPath + "/" + url.PathEscape(id) + rest, body: body}
	}
	printOne := func(alert aep.Alert) { a.printAlerts(alert) }
	switchTo := func(enabled bool) func(context.Context, string) error {
		return func(ctx context.Context, id string) error {
			return showReply(ctx, a, to(http.MethodPatch, id, "", aep.AlertRule{Enabled: &enabled}), printOne)
		}
	}
	return parent("alerts", "Be told when a figure crosses a limit, or a failure is new",
		a.ruleCommand("create", "Add a rule", func(ctx context.Context, _ []string, rule aep.AlertRule) error {
			return showReply(ctx, a, call{method: http.MethodPost, path: alertsPath, body: rule}, printOne)
		}),
		a.ruleCommand("preview", "Show when a rule would have fired in the last week", func(ctx context.Context, _ []string, rule aep.AlertRule) error {
			return showReply(ctx, a, call{method: http.MethodPost, path: alertsPath + "/preview", body: rule}, func(p aep.AlertPreview) {
				a.out.Printf("%s\nIt would have fired %s in the last week.\n", p.Description, terminal.Count(p.Fired, "time"))
				a.printNotices(p.Notices)
			})
		}),
		a.ruleCommand("replace ID", "Put a new rule in the place of one", func(ctx context.Context, args []string, rule aep.AlertRule) error {
			return showReply(ctx, a, to(http.MethodPut, args[0], "", rule), printOne)
		}, "alert's id"),
		&cobra.Command{Use: "list", Short: "List the rules, and how each stands", Args: takes(), RunE: a.run(func(ctx context.Context, _ []string) error {
			return showReply(ctx, a, call{path: alertsPath}, func(r alertList) { a.printAlerts(r.Alerts...) })
		})},
		onOne("history", "Show what a rule has told, newest first", func(ctx context.Context, id string) error {
			return showReply(ctx, a, to(http.MethodGet, id, "/history", nil), func(r noticeList) { a.printNotices(r.Notices) })
		}),
		onOne("test", "Send a test to a rule's webhooks", func(ctx context.Context, id string) error {
			return showReply(ctx, a, to(http.MethodPost, id, "/test", nil), a.printTest)
		}),
		onOne("enable", "Start checking a rule", switchTo(true)),
		onOne("disable", "Stop checking a rule", switchTo(false)),
		onOne("delete", "Delete a rule", func(ctx context.Context, id string) error {
			return showReply(ctx, a, to(http.MethodDelete, id, "", nil), func(struct{}) { a.out.Printf("Deleted %s.\n", id) })
		}),
	)
}

type alertList struct {
	Alerts []aep.Alert `json:"alerts"`
}

type noticeList struct {
	Notices []aep.Notice `json:"notices"`
}

// ruleCommand makes a command whose flags describe a rule.
func (a *app) ruleCommand(use, summary string, run func(context.Context, []string, aep.AlertRule) error, arguments ...string) *cobra.Command {
	start := "  aep alerts " + use
	cmd := &cobra.Command{
		Use: use, Short: summary, Args: takes(arguments...),
		Example: start + " --measure failure_rate --environment production --window 6h --above 5% --for 10m --min-count 5\n" +
			start + " --of steps --measure cost_usd --window 1h --above 3x\n" + start + " --new-failures",
	}
	var rule aep.AlertRule
	var q aep.Query
	var watch aep.FailureWatch
	flags := cmd.Flags()
	flags.StringVar(&rule.Name, "title", "", "a `name` for the rule")
	flags.StringVar(&q.Of, "of", "", "workflows (the default), steps, scores or blocks")
	measure := flags.String("measure", "count", "such as failure_rate, cost_usd or duration_ms_p95")
	flags.StringToStringVar(&q.Only, "only", nil, "keep what has `field=value`, such as tool=search")
	flags.StringVar(&rule.Window, "window", "", "how far back each check looks (10m)")
	flags.Func("above", "the `limit`: a number, a share such as 5%, or a multiple of the usual level such as 3x", limitFlag(&rule.Above, &rule.AboveUsual))
	flags.Func("below", "the same, for a `limit` from below", limitFlag(&rule.Below, &rule.BelowUsual))
	flags.StringVar(&rule.For, "for", "", "how long the limit must stay crossed, such as 5m")
	flags.Int64Var(&rule.MinCount, "min-count", 0, "go by no fewer than `N` runs, steps or scores")
	ofFailures := flags.Bool("new-failures", false, "fire when a group of failures is new, or has come back")
	choiceFlag(cmd, &watch.Kind, "kind", aep.FailureKinds, "with --new-failures: error (the default), loop or block")
	flags.StringArrayVar(&rule.WebhookIDs, "webhook", nil, "the `id` of a webhook to call, in place of all that ask for alerts; may be repeated")
	filterFlags(cmd, &q.Filters)
	cmd.MarkFlagsOneRequired("above", "below", "new-failures")
	for _, name := range []string{"of", "measure", "only"} {
		cmd.MarkFlagsMutuallyExclusive("new-failures", name)
	}
	cmd.MarkFlagsMutuallyExclusive("kind", "above", "below")
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		if *ofFailures {
			watch.Filters, rule.Failures = q.Filters, &watch
		} else {
			q.Measures, rule.Query = aep.Texts{*measure}, &q
		}
		return run(ctx, args, rule)
	})
	return cmd
}

func limitFlag(fixed, multiple **float64) func(string) error {
	return func(text string) error {
		into := fixed
		if number, is := strings.CutSuffix(text, "x"); is {
			into, text = multiple, number
		} else if number, is := strings.CutSuffix(text, "%"); is {
			text = number + "e-2"
		}
		limit, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return errors.New("write it as 20, 5% or 3x")
		}
		*into = &limit
		return nil
	}
}

func (a *app) printAlerts(alerts ...aep.Alert) {
	table := a.out.Table("ID", "STATE", "NOW", "RULE")
	for _, alert := range alerts {
		state := plain(string(alert.State))
		if alert.State == aep.AlertFiring {
			state = terminal.Red.Of(state.Text)
		}
		rule := strings.TrimPrefix(alert.Name+": "+alert.Description+" "+alert.Problem, ": ")
		table.Row(plain(alert.ID), state, plain(cmp.Or(alert.Reading, "-")), plain(strings.TrimSpace(rule)))
	}
	table.End()
	if len(alerts) == 0 {
		a.note("No alerts yet. `aep alerts create --help` shows some.")
	}
}

func (a *app) printNotices(notices []aep.Notice) {
	table := a.out.Table("TIME", "WHAT", "MESSAGE")
	for _, n := range notices {
		table.Row(plain(localMinute(n.Time)), plain(strings.TrimPrefix(n.Type, "alert.")), plain(n.Message))
	}
	table.End()
}

type queuedTest struct {
	Deliveries []aep.QueuedDelivery `json:"deliveries"`
}

func (a *app) printTest(test queuedTest) {
	for _, d := range test.Deliveries {
		a.out.Printf("Queued a test. `aep webhooks deliveries %s` shows how it went.\n", d.WebhookID)
	}
}
