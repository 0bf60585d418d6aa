package alerts

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// Describe puts the rule in a sentence.
func (r *Rule) Describe() string {
	if r.Failures != nil {
		return fmt.Sprintf("A group of %s%s is new, or has come back.", groupNouns[r.Failures.Kind], among(r.Failures.Filters, nil))
	}
	text := fmt.Sprintf("The %s over %s is %s", r.subject(), span(r.window), r.bound(nil))
	if r.hold > 0 {
		text += " for " + span(r.hold)
	}
	if r.MinCount > 1 {
		text += ", with at least " + r.counted(r.MinCount)
	}
	return text + "."
}

// tell says what has happened to a rule that has just fired or cleared.
func (r *Rule) tell(s *state) string {
	opening := fmt.Sprintf("The %s over the last %s", r.subject(), strings.TrimPrefix(span(r.window), "1 "))
	switch {
	case s.Firing && r.hold > 0:
		return fmt.Sprintf("%s is %s, and has been %s for %s.", opening, r.reading(s.Sample), r.bound(s.Usual), span(r.hold))
	case s.Firing:
		return fmt.Sprintf("%s is %s, which is %s.", opening, r.reading(s.Sample), r.bound(s.Usual))
	case s.Sample.Value == nil || s.Sample.Count < r.MinCount:
		return fmt.Sprintf("%s has too little to go by: %s.", opening, r.counted(s.Sample.Count))
	case r.threshold(s.Usual) == nil:
		return fmt.Sprintf("%s is %s, with no usual level to compare it to.", opening, r.reading(s.Sample))
	}
	return fmt.Sprintf("%s is %s, which is no longer %s.", opening, r.reading(s.Sample), r.bound(s.Usual))
}

var (
	groupNouns  = map[aep.FailureKind]string{aep.KindError: "failures", aep.KindLoop: "loops", aep.KindBlock: "policy blocks"}
	sourceNouns = map[string]string{"workflows": "run", "steps": "step", "scores": "score", "blocks": "policy block"}
	// measureWords come before the plural of a source's noun.
	measureWords = map[string]string{
		"count": "number of", "failed_count": "number of failed", "error_count": "number of failures in", "event_count": "number of events in",
		"failure_rate": "failure rate of", "cost_usd": "cost of", "total_tokens": "number of tokens of", "calls": "number of model calls of",
		"min": "lowest of", "max": "highest of", "mean": "mean of",
	}
)

// subject is such as "failure rate of runs (environment production)".
func (r *Rule) subject() string {
	words := cmp.Or(measureWords[r.measure()], "number of "+strings.ReplaceAll(r.measure(), "_", " ")+" of")
	if what, statistic, is := strings.Cut(r.measure(), "_ms_"); is {
		words = statistic + " " + strings.Replace(what, "first_token", "time to first token", 1) + " of"
	}
	return words + " " + sourceNouns[r.Query.Of] + "s" + among(r.Query.Filters, r.Query.Only)
}

func among(f aep.Filter, only map[string]string) string {
	var parts []string
	add := func(name, value string) {
		parts = append(parts, strings.ReplaceAll(strings.TrimSuffix(name, "_id"), "_", " ")+" "+cmp.Or(value, "none"))
	}
	for _, name := range slices.Sorted(maps.Keys(only)) {
		add(name, only[name])
	}
	given := f.Query()
	for field := range f.Fields() {
		for _, value := range given[field.Name] {
			add(field.Name, value)
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

// bound is such as "above 5%", or "above 3 times the usual $1.20".
func (r *Rule) bound(usual *float64) string {
	side := "above "
	if r.below {
		side = "below "
	}
	switch {
	case !r.relative:
		return side + r.amount(r.limit)
	case usual == nil:
		return side + number(r.limit) + " times the usual"
	}
	return side + number(r.limit) + " times the usual " + r.amount(*usual)
}

// reading is such as "12.5% of 80 runs", or "" for no value.
func (r *Rule) reading(s sample) string {
	switch {
	case s.Value == nil:
		return ""
	case r.measure() == "failure_rate":
		return r.amount(*s.Value) + " of " + r.counted(s.Count)
	}
	return r.amount(*s.Value)
}

func (r *Rule) counted(n int64) string { return plural(n, sourceNouns[r.Query.Of]) }

func (r *Rule) amount(value float64) string {
	switch name := r.measure(); {
	case name == "failure_rate":
		return number(100*value) + "%"
	case name == "cost_usd" && value >= 0.1:
		return fmt.Sprintf("$%.2f", value)
	case name == "cost_usd":
		return "$" + number(value)
	case strings.Contains(name, "_ms_") && value >= 1000:
		return number(value/1000) + " s"
	case strings.Contains(name, "_ms_"):
		return number(value) + " ms"
	}
	return number(value)
}

// number has three digits that count, or all those before the point.
func number(value float64) string {
	switch size := math.Abs(value); {
	case size >= 100 && size < 1e15:
		return strconv.FormatFloat(value, 'f', 0, 64)
	default:
		return strconv.FormatFloat(value, 'g', 3, 64)
	}
}

func span(d time.Duration) string {
	switch {
	case d%time.Hour == 0:
		return plural(int64(d/time.Hour), "hour")
	case d%time.Minute == 0:
		return plural(int64(d/time.Minute), "minute")
	}
	return plural(int64(d/time.Second), "second")
}

func plural(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// tellOfGroup leaves out the group's texts, which must go when its runs are erased. withGroup adds them.
func (r *Rule) tellOfGroup(g aep.FailureGroup) string {
	what := "is new"
	if g.State == aep.FailureReturned {
		what = "has come back"
	}
	return fmt.Sprintf("A group of %s%s %s.", groupNouns[r.Failures.Kind], among(r.Failures.Filters, nil), what)
}

func withGroup(message string, g aep.FailureGroup) string {
	where := strings.Join(slices.DeleteFunc([]string{g.Agent, g.Step}, func(name string) bool { return name == "" }), " › ")
	if release := cmp.Or(g.ReturnedIn, g.BeganIn); release != "" {
		where = strings.TrimPrefix(where+", release "+release, ", ")
	}
	if where != "" {
		where = " (" + where + ")"
	}
	return strings.TrimSuffix(message, ".") + ": " + g.Title() + where
}
