package alerts

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/query"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
)

const (
	day, week = 24 * time.Hour, 7 * day

	maxNameRunes = 200
	// maxRuleBytes bounds the memory of the rules that are checked or listed together.
	maxRuleBytes = 4 << 10
)

// Rule is an aep.AlertRule that has been checked, with its defaults filled in.
type Rule struct {
	aep.AlertRule

	// These are of a rule that has a query. limit is a multiple of the usual level if relative.
	window, hold    time.Duration
	limit           float64
	below, relative bool

	// filter is of a rule of failures.
	filter filter.Filter
}

// Compile checks a rule. An error is a sentence for whoever wrote it, without its full stop.
func Compile(given aep.AlertRule) (*Rule, error) {
	r := &Rule{AlertRule: given}
	r.Name, r.Enabled = strings.TrimSpace(r.Name), cmp.Or(r.Enabled, new(true))
	r.WebhookIDs = slices.Compact(slices.Sorted(slices.Values(r.WebhookIDs)))
	switch {
	case utf8.RuneCountInString(r.Name) > maxNameRunes || strings.ContainsFunc(r.Name, unicode.IsControl):
		return nil, fmt.Errorf("name must be one line of at most %d characters", maxNameRunes)
	case len(r.WebhookIDs) > settings.MaxWebhooks:
		return nil, fmt.Errorf("webhook_ids may have at most %d ids", settings.MaxWebhooks)
	case (r.Query == nil) == (r.Failures == nil):
		return nil, errors.New("a rule must have either query or failures")
	}
	steps := []func() error{r.setQuery, r.setTimes, r.setLimit}
	if r.Failures != nil {
		steps = []func() error{r.setFailures}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if len(encode(r.AlertRule)) > maxRuleBytes {
		return nil, fmt.Errorf("a rule may take at most %d bytes as JSON", maxRuleBytes)
	}
	return r, nil
}

func (r *Rule) setFailures() (err error) {
	if r.Window != "" || r.For != "" || r.MinCount != 0 || cmp.Or(r.Above, r.Below, r.AboveUsual, r.BelowUsual) != nil {
		return errors.New("a rule of failures takes no window, for, min_count or limit")
	}
	r.Failures = &aep.FailureWatch{Kind: cmp.Or(r.Failures.Kind, aep.KindError), Filters: r.Failures.Filters}
	if !slices.Contains(aep.FailureKinds, r.Failures.Kind) {
		return errors.New("kind must be error, loop or block")
	}
	r.filter, err = filter.Of(r.Failures.Filters)
	return err
}

func (r *Rule) setQuery() error {
	q := aep.Query{Of: r.Query.Of, Measures: r.Query.Measures, Filters: r.Query.Filters, Only: r.Query.Only}
	if len(q.Measures) > 1 {
		return errors.New("the query of a rule must have one measure")
	}
	if !reflect.DeepEqual(q, *r.Query) {
		return errors.New("the query of a rule takes only of, measures, filters and only; window says how far back it looks")
	}
	plan, err := query.Compile(q)
	if err != nil {
		return err
	}
	q.Of, q.Measures = plan.OwnNames()
	r.Query = &q
	return nil
}

func (r *Rule) setTimes() (err error) {
	r.Window = cmp.Or(r.Window, "10m")
	r.window, err = parseDuration(r.Window)
	unit := time.Minute
	if r.window > time.Hour {
		unit = time.Hour
	}
	if err != nil || r.window < time.Minute || r.window > day || r.window%unit != 0 {
		return errors.New("window must be whole minutes up to an hour, or whole hours up to a day, such as 10m or 6h")
	}
	r.hold, err = parseDuration(cmp.Or(r.For, "0s"))
	if err != nil || r.hold < 0 || r.hold > day || r.hold%time.Second != 0 {
		return errors.New("for must be whole seconds up to a day, such as 30s or 5m")
	}
	return nil
}

func parseDuration(text string) (time.Duration, error) {
	if text == "1d" {
		return day, nil
	}
	return time.ParseDuration(text)
}

func (r *Rule) setLimit() error {
	given := slices.DeleteFunc([]*float64{r.Above, r.Below, r.AboveUsual, r.BelowUsual}, func(limit *float64) bool { return limit == nil })
	if len(given) != 1 {
		return errors.New("a rule with a query must have one of above, below, above_usual and below_usual")
	}
	const maxMultiple = 1e6
	r.limit, r.below, r.relative = *given[0], cmp.Or(r.Below, r.BelowUsual) != nil, cmp.Or(r.AboveUsual, r.BelowUsual) != nil
	switch {
	case r.relative && (r.limit <= 0 || r.limit > maxMultiple):
		return errors.New("a multiple of the usual level must be more than 0, and at most a million")
	case !r.relative && r.measure() == "failure_rate" && (r.limit < 0 || r.limit > 1):
		return errors.New("failure_rate goes from 0 to 1, so 5% is 0.05")
	case r.MinCount < 0:
		return errors.New("min_count must not be negative")
	}
	return nil
}

func (r *Rule) measure() string { return r.Query.Measures[0] }

// plan asks for some measures of the rule's query, after count.
func (r *Rule) plan(bucket time.Duration, measures ...string) (*query.Plan, error) {
	q := *r.Query
	q.Measures = aep.Texts{"count"}
	for _, name := range measures {
		if !slices.Contains(q.Measures, name) {
			q.Measures = append(q.Measures, name)
		}
	}
	if bucket > 0 {
		q.Bucket = bucket.String()
	}
	return query.Compile(q)
}

// encode is for values that came from JSON, and for finite numbers.
func encode(value any) string {
	text, _ := json.Marshal(value, json.Deterministic(true))
	return string(text)
}
