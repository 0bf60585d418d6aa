package cli

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/explain"
)

// minorFraction is the fraction of a run's time below which a step of the critical path is not shown.
const minorFraction = 0.02

type explanation struct {
	TraceID string     `json:"trace_id"`
	Status  aep.Status `json:"status"`
	explain.Explanation
	Truncated bool `json:"truncated"`
}

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "explain TRACE",
		Short:             "Say why a run failed, and what took its time",
		Args:              takes("trace id"),
		ValidArgsFunction: a.completeIDs(traceID),
		RunE: a.run(func(ctx context.Context, args []string) error {
			// In the query, any id survives a proxy.
			request := call{path: "/workflows/-/explain", query: url.Values{"id": {args[0]}}}
			return notFound(showReply(ctx, a, request, func(x *explanation) { a.explanation(ctx, x) }), "trace", args[0])
		}),
	}
}

func (a *app) explanation(ctx context.Context, x *explanation) {
	a.out.Printf("%s  %s  %s in %s\n\n%s\n", bold(x.TraceID), showStatus(x.Status), terminal.Count(x.EventCount, "event"), took(x.DurationMS), plain(x.Summary))
	if x.Failure != nil {
		a.failure(ctx, x.TraceID, x.Failure)
	}
	a.otherFailures(x)
	a.criticalPath(x.CriticalPath, x.DurationMS)
	section(a, "Loops", x.Loops, []string{"TOOL", "CALLS", "FAILED", "TOOK", "AGENT", "SESSION"}, func(l explain.Loop) []terminal.Span {
		return []terminal.Span{bold(l.Name), number(l.Count), number(l.Failures), plain(took(l.TotalMS)), plain(l.Agent), dim(l.SessionID)}
	})
	a.more(x.LoopCount - len(x.Loops))
	section(a, "No answer", x.Unanswered, eventHeadings, a.eventRow)
	a.more(x.UnansweredCount - len(x.Unanswered))
	if x.OrphanCount > 0 {
		a.out.Printf("\nThe parent of %s has not arrived.\n", terminal.Count(x.OrphanCount, "span"))
	}
	if x.Truncated {
		a.note("\nOnly the first %s are explained.", terminal.Count(x.EventCount, "event"))
	}
}

var eventHeadings = []string{"TIME", "AGENT", "EVENT", "WHAT"}

func (a *app) eventRow(e explain.Event) []terminal.Span {
	return []terminal.Span{a.showTime(e.Time, clockLayout), plain(e.Agent), showType(e.Type), plain(what(e))}
}

func what(e explain.Event) string {
	if e.Error == "" {
		return e.Name
	}
	return strings.TrimPrefix(e.Name+": "+e.Error, ": ")
}

func (a *app) otherFailures(x *explanation) {
	title, others, count := "Failures", x.Failures, x.FailureCount+x.BlockCount
	if x.Failure != nil {
		title, count = "Other failures", count-1
		others = slices.DeleteFunc(others, func(f explain.ListedFailure) bool { return f.ID == x.Failure.ID })
	}
	section(a, title, others, []string{"TIME", "AGENT", "OUTCOME", "WHAT"}, func(f explain.ListedFailure) []terminal.Span {
		return []terminal.Span{a.showTime(f.Time, clockLayout), plain(f.Agent), showOutcome(f), plain(what(f.Event))}
	})
	a.more(count - len(others))
}

func showOutcome(f explain.ListedFailure) terminal.Span {
	outcome := terminal.Red.Of("not recovered")
	if f.Recovered {
		outcome = terminal.Yellow.Of("recovered")
	}
	if f.Blocked {
		outcome.Text = "blocked, " + outcome.Text
	}
	return outcome
}

// traceback returns "" on any error, since the explanation is worth showing without.
func (a *app) traceback(ctx context.Context, trace string, e explain.Event) string {
	var reply struct {
		Traceback string `json:"traceback"`
	}
	if client, err := a.client(); err == nil {
		query := url.Values{"id": {trace}, "event_id": {e.ID}, "session_id": {e.SessionID}}
		_ = client.Do(ctx, http.MethodGet, "/workflows/-/calls/-", query, nil, &reply)
	}
	return reply.Traceback
}

// paragraph prints a text under a title, whole however wide it is, or nothing if it is empty.
func (a *app) paragraph(title, text string) {
	if text == "" {
		return
	}
	a.out.Printf("\n%s\n", bold(title))
	for line := range strings.Lines(text) {
		a.out.Printf("%s\n", strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
	}
}

func (a *app) failure(ctx context.Context, trace string, f *explain.Failure) {
	a.paragraph("Error", f.Error)
	a.paragraph("Traceback", a.traceback(ctx, trace, f.Event))
	var rows [][]terminal.Span
	for _, link := range f.Chain {
		if link.Skipped > 0 {
			rows = append(rows, []terminal.Span{{}, {}, {}, dim("… " + terminal.Count(link.Skipped, "event"))})
		}
		rows = append(rows, a.eventRow(link.Event))
	}
	section(a, "How it came to fail", rows, eventHeadings, asRow)
	section(a, "What failed with it", f.LedTo, eventHeadings, a.eventRow)
}

func (a *app) criticalPath(path explain.Path, whole float64) {
	var rows [][]terminal.Span
	row := func(ms float64, agent, step terminal.Span) {
		rows = append(rows, []terminal.Span{plain(took(ms)), plain(fmt.Sprintf("%.0f%%", 100*ms/whole)), agent, step})
	}
	minor, minorMS := path.StepCount-len(path.Steps), path.OmittedMS
	for _, step := range path.Steps {
		if step.OwnMS < minorFraction*whole {
			minor, minorMS = minor+1, minorMS+step.OwnMS
		} else {
			row(step.OwnMS, plain(step.Agent), plain(step.Kind+" "+step.Name))
		}
	}
	if minor > 0 {
		row(minorMS, plain(""), dim(terminal.Count(minor, "short step")))
	}
	if path.StepCount > 0 && path.IdleMS >= minorFraction*whole {
		row(path.IdleMS, plain(""), dim("between steps"))
	}
	section(a, "Critical path", rows, []string{"OWN TIME", "SHARE", "AGENT", "STEP"}, asRow)
}
