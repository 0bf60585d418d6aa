package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/reports/analytics"
)

func (a *app) analyticsCommand() *cobra.Command {
	anomalies := reportCommand(a, "anomalies", "Find runs that stand out from the rest", a.anomalies)
	anomalies.Flags().Uint32("limit", 50, "list at most `N` runs")
	anomalies.Flags().Float64("threshold", analytics.DefaultThreshold, "the lowest `score` that is flagged")
	performance := reportCommand(a, "performance", "Say how long calls and tasks take", a.performance)
	performance.Flags().Uint32("limit", 20, "list at most `N` sessions and slowest operations")
	blocks := reportCommand(a, "policy-blocked", "Say what policies have blocked", a.blocks)
	blocks.Flags().Uint32("limit", 20, "list at most `N` recent blocks")
	return parent("analytics", "Report on latency, policy blocks, anomalies and cost", performance, blocks, anomalies,
		reportCommand(a, "usage", "Sum tokens and cost by model, agent and day", a.usageReport))
}

// reportReply is a report, and what every analytics route says about it.
type reportReply[T any] struct {
	Report   T           `json:",embed"`
	UpToDate bool        `json:"up_to_date"`
	Covered  aep.Covered `json:"covered"`
}

func (a *app) noteCovered(c aep.Covered) {
	text := ""
	if c.Since != nil {
		text = " from " + c.Since.Format(time.RFC3339Nano)
	}
	if c.Until != nil {
		text += " until " + c.Until.Format(time.RFC3339Nano)
	}
	if text != "" {
		a.note("\nThis covers the time%s.", plain(text))
	}
}

func reportCommand[T any](a *app, name, summary string, show func(*T)) *cobra.Command {
	var window aep.Window
	var runs aep.Filter
	cmd := &cobra.Command{Use: name, Short: summary, Example: "  aep analytics " + name + " --since 24h", Args: takes()}
	windowFlags(cmd, &window.Since, &window.Until)
	filterFlags(cmd, &runs)
	cmd.RunE = a.run(func(ctx context.Context, _ []string) error {
		query := runs.AddTo(window.Query())
		for _, name := range []string{"limit", "threshold"} {
			if cmd.Flags().Changed(name) {
				query.Set(name, cmd.Flag(name).Value.String())
			}
		}
		return showReply(ctx, a, call{path: "/analytics/" + name, query: query}, func(r *reportReply[T]) {
			show(&r.Report)
			a.noteCovered(r.Covered)
			if !r.UpToDate {
				a.note("\nThe latest events are not all counted yet.")
			}
		})
	})
	return cmd
}

func (a *app) performance(p *analytics.Performance) {
	if p.Overall == nil {
		a.out.Printf("No timed operations.\n")
	} else {
		a.out.Printf("%s, %s failed: p50 %s, p95 %s, p99 %s (to within %g%%)\n", terminal.Count(p.Total, "operation"),
			number(p.Overall.Failures), took(p.Overall.P50), took(p.Overall.P95), took(p.Overall.P99), 100*p.PercentileError)
	}
	if p.Unmatched+p.Untimed > 0 {
		a.out.Printf("Left out: %s without a start, %s with impossible times\n", terminal.Count(p.Unmatched, "end"), number(p.Untimed))
	}
	by := func(name string, groups []analytics.StatsGroup) {
		section(a, "By "+name, groups, []string{strings.ToUpper(name), "COUNT", "FAILED", "P50", "P95", "P99", "MAX"}, func(g analytics.StatsGroup) []terminal.Span {
			return []terminal.Span{plain(g.Key), number(g.Count), number(g.Failures), plain(took(g.P50)), plain(took(g.P95)), plain(took(g.P99)), plain(took(g.Max))}
		})
	}
	by("tool", p.ByTool)
	by("model", p.ByModel)
	by("agent", p.ByAgent)
	by("session", p.BySession)
	by("operation", p.ByOperation)
	section(a, "Slowest", p.Slowest, []string{"TOOK", "STATUS", "KIND", "TRACE", "NAME"}, func(op analytics.Operation) []terminal.Span {
		return []terminal.Span{plain(took(op.DurationMS)), plain(op.Status), plain(op.Kind), plain(op.TraceID), optional(op.Name)}
	})
}

func (a *app) blocks(b *analytics.Blocks) {
	a.out.Printf("%s\n", terminal.Count(b.Total, "block"))
	by := func(name string, groups []analytics.CountGroup) {
		section(a, "By "+name, groups, []string{"COUNT", strings.ToUpper(name)}, func(g analytics.CountGroup) []terminal.Span {
			return []terminal.Span{number(g.Count), plain(g.Key)}
		})
	}
	by("policy", b.ByPolicy)
	by("action", b.ByAction)
	by("source", b.BySource)
	section(a, "By day", b.ByDay, []string{"COUNT", "DAY"}, func(d analytics.CountDay) []terminal.Span {
		return []terminal.Span{number(d.Count), plain(d.Date)}
	})
	section(a, "Recent", b.Recent, []string{"TIME", "TRACE", "POLICY", "ACTION", "REASON"}, func(e analytics.Block) []terminal.Span {
		return []terminal.Span{a.showTime(e.Time, time.DateTime), plain(e.TraceID), optional(e.Policy), optional(e.Action), optional(e.Reason)}
	})
}

func (a *app) anomalies(r *analytics.Anomalies) {
	a.out.Printf("%s of %s scored %g or more\n", number(r.Count), terminal.Count(r.TraceCount, "run"), r.Threshold)
	section(a, "Anomalies", r.Anomalies, []string{"TRACE", "SEVERITY", "SCORE", "WHY"}, func(x analytics.Anomaly) []terminal.Span {
		var reasons []string
		for _, flag := range x.Flags {
			reasons = append(reasons, anomalyReason(flag))
		}
		return []terminal.Span{bold(x.TraceID), plain(x.Severity), plain(fmt.Sprintf("%.1f", x.MaxScore)), plain(strings.Join(reasons, "; "))}
	})
	a.more(r.Count - len(r.Anomalies))
	if r.Truncated {
		a.note("\nOnly the runs that started last were compared; --until reaches earlier ones.")
	}
}

func anomalyReason(f analytics.Flag) string {
	switch f.Metric {
	case "error_rate":
		return fmt.Sprintf("%.1f%% errors (usually %.1f%%)", 100*f.Value, 100*f.BaselineMedian)
	case "latency_max_ms":
		return fmt.Sprintf("an operation of %s (usually %s)", took(f.Value), took(f.BaselineMedian))
	}
	return fmt.Sprintf("%s (usually %g)", terminal.Count(int(f.Value), "block"), f.BaselineMedian)
}

func (a *app) usageReport(u *analytics.Usage) {
	if u.PricesDate == nil {
		a.out.Printf("No tokens were reported.\n")
		return
	}
	a.out.Printf("%s, %s, %s; prices checked on %s\n", terminal.Count(u.Total.Calls, "call"), terminal.Count(u.Total.All, "token"), dollars(u.Total.USD, u.Total.Unpriced), plain(*u.PricesDate))
	if u.Total.Unpriced > 0 {
		a.out.Printf("Costs marked + leave out calls with no price: %s in all.\n", number(u.Total.Unpriced))
	}
	headings := func(name string) []string { return []string{name, "CALLS", "INPUT", "CACHED", "OUTPUT", "COST"} }
	row := func(key string, t usage.Total) []terminal.Span {
		return []terminal.Span{plain(key), number(t.Calls), number(t.Input), number(t.CacheRead), number(t.Output), plain(dollars(t.USD, t.Unpriced))}
	}
	group := func(g analytics.UsageGroup) []terminal.Span { return row(g.Key, g.Total) }
	section(a, "By model", u.ByModel, headings("MODEL"), group)
	section(a, "By agent", u.ByAgent, headings("AGENT"), group)
	section(a, "By day", u.ByDay, headings("DAY"), func(d analytics.UsageDay) []terminal.Span { return row(d.Date, d.Total) })
}

func dollars(usd *float64, unpriced int64) string {
	if usd == nil {
		return "no price"
	}
	digits := 2
	if *usd < 1 {
		digits = 4
	}
	text := "$" + strconv.FormatFloat(*usd, 'f', digits, 64)
	if unpriced > 0 {
		text += "+"
	}
	return text
}
