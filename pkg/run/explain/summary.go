package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

// summarize writes one sentence: the failure or else where the time went, and then whatever else is amiss.
func (x *Explanation) summarize(status run.Status, cutShort bool) string {
	clauses := []string{x.headline(status)}
	if cutShort {
		clauses = append(clauses, "it stopped after a tool and gave no answer, as at a step limit")
	}
	if len(x.Loops) > 0 {
		loop := x.Loops[0]
		clauses = append(clauses, fmt.Sprintf("%s called %s %d times with the same arguments", quote(loop.Agent), quote(loop.Name), loop.Count))
	}
	if x.UnansweredCount == 1 {
		clauses = append(clauses, x.Unanswered[0].phrase()+" has no answer")
	} else if x.UnansweredCount > 1 {
		clauses = append(clauses, fmt.Sprintf("%d calls or handoffs have no answer", x.UnansweredCount))
	}
	sentence := strings.Join(clauses, "; ")
	return strings.ToUpper(sentence[:1]) + sentence[1:] + "."
}

func (x *Explanation) headline(status run.Status) string {
	switch f := x.Failure; {
	case f != nil && status == run.Waiting:
		return f.account() + ", and the run is waiting for a person"
	case f != nil && status == run.Completed:
		return f.account() + ", but the run completed"
	case f != nil:
		return f.account() + ", and the run has not recovered"
	case status == run.Waiting:
		return "the run is waiting for a person"
	}
	text := "nothing failed"
	if first := slices.IndexFunc(x.Failures, func(f ListedFailure) bool { return !f.Blocked }); first >= 0 {
		text = x.Failures[first].account() + ", and the run recovered"
		if x.FailureCount > 1 {
			text += fmt.Sprintf(" from all %d failures", x.FailureCount)
		}
		return text
	}
	if len(x.CriticalPath.Steps) == 0 {
		return text
	}
	longest := slices.MaxFunc(x.CriticalPath.Steps, func(a, b PathStep) int { return cmp.Compare(a.OwnMS, b.OwnMS) })
	return fmt.Sprintf("%s, and the longest step was %s, with %s of the run's %s", text, longest.phrase(), spell(longest.OwnMS), spell(x.DurationMS))
}

func (f *ListedFailure) account() string {
	text := fmt.Sprintf("%s failed in %s", f.phrase(), quote(f.Agent))
	switch {
	case f.Blocked && (f.Kind == "" || f.Kind == facts.KindGuardrail):
		text = "a policy blocked " + quote(f.Agent)
	case f.Blocked:
		text = fmt.Sprintf("%s was blocked in %s", f.phrase(), quote(f.Agent))
	case f.Kind == "":
		text = "an error was raised in " + quote(f.Agent)
	}
	if f.Error != "" {
		text += " with " + quote(f.Error)
	}
	return text
}

func (e Event) phrase() string {
	switch {
	case e.Name == "" && e.Kind == facts.KindTool:
		return "a tool call"
	case e.Name == "" && (e.Kind == facts.KindTask || e.Kind == facts.KindHandoff):
		return "a " + e.Kind
	case e.Name == "":
		return "a step"
	case e.Kind == facts.KindTool || e.Kind == facts.KindModel:
		return "the call to " + quote(e.Name)
	case e.Kind == facts.KindHandoff:
		return "the handoff to " + quote(e.Name)
	case e.Kind == facts.KindTask || e.Kind == facts.KindAgent:
		return "the " + e.Kind + " " + quote(e.Name)
	}
	return "the step " + quote(e.Name)
}

// quote sets a sender's text apart from ours, short and on one line.
func quote(text string) string {
	const most = 120
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "…"
	}
	return fmt.Sprintf("%q", text)
}

func spell(ms float64) string {
	switch {
	case ms < 1:
		return fmt.Sprintf("%g ms", ms)
	case ms < 999.5:
		return fmt.Sprintf("%.0f ms", ms)
	case ms < 60e3:
		return fmt.Sprintf("%.1f s", ms/1e3)
	case ms < 48*3600e3:
		return (time.Duration(math.Round(ms/1e3)) * time.Second).String()
	}
	return fmt.Sprintf("%.0f days", ms/(24*3600e3))
}
