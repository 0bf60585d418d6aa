package query

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// The bounds of a query.
const (
	MaxLimit    = 10_000
	MaxFields   = 6
	MaxMeasures = 32
)

// Plan is a query that has been checked. It does not change, so it may be run many times and at once.
type Plan struct {
	// Bucket, Fields and Measures name the columns, as the query did. Bucket is "" if there are no buckets.
	Bucket           string
	Fields, Measures []string

	of       *source
	fields   []field
	only     []condition
	measures []measure
	needs    need
	filter   filter.Filter
	window   store.Window
	buckets  buckets
	order    order
	limit    int
	keepAll  bool
	byEnd    bool
}

type condition struct {
	field
	wanted string
}

// Compile checks a query. An error is a sentence for whoever wrote it, without its full stop.
func Compile(q aep.Query) (*Plan, error) {
	p := &Plan{
		of: sources[cmp.Or(q.Of, "workflows")], limit: cmp.Or(q.Limit, aep.DefaultQueryLimit),
		window: store.Window{Since: cmp.Or(q.Since, store.AllTime.Since).Truncate(time.Microsecond), Until: cmp.Or(q.Until, store.AllTime.Until).Truncate(time.Microsecond)},
	}
	switch {
	case p.of == nil:
		return nil, errors.New("of must be workflows, steps, scores or blocks")
	case p.limit < 1 || p.limit > MaxLimit:
		return nil, fmt.Errorf("limit must be a whole number from 1 to %d", MaxLimit)
	case p.window.Since.After(p.window.Until):
		return nil, errors.New("since must not be later than until")
	case len(q.GroupBy) > MaxFields || len(q.Only) > MaxFields:
		return nil, fmt.Errorf("group_by and only may each have at most %d fields", MaxFields)
	case len(q.Measures) > MaxMeasures:
		return nil, fmt.Errorf("measures may have at most %d names", MaxMeasures)
	}
	for _, step := range []func(aep.Query) error{p.setFilter, p.setGroups, p.setOnly, p.setMeasures, p.setOrder} {
		if err := step(q); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *Plan) setFilter(q aep.Query) (err error) {
	p.filter, err = filter.Of(q.Filters)
	return err
}

// setGroups takes a unit of time among the fields for the bucket.
func (p *Plan) setGroups(q aep.Query) (err error) {
	size, names := q.Bucket, slices.Clone([]string(q.GroupBy))
	if size != "" {
		p.Bucket = "bucket"
	}
	if at := slices.IndexFunc(names, func(name string) bool { return units[name] != 0 }); at >= 0 {
		if size != "" && size != names[at] {
			return fmt.Errorf("group_by has %s, so bucket must be left out", names[at])
		}
		size, p.Bucket = names[at], names[at]
		names = slices.Delete(names, at, at+1)
	}
	p.buckets, err = bucketsOf(size, q.TimeZone)
	if err != nil {
		return err
	}
	// An id alone says nothing to a person.
	if slices.Contains(names, "failure") && !slices.Contains(names, "failure_message") {
		names = append(names, "failure_message")
	}
	for _, name := range names {
		f, err := p.of.field("group_by", name)
		if err != nil {
			return err
		}
		if slices.Contains(p.Fields, name) {
			return fmt.Errorf("group_by has %s twice", name)
		}
		p.Fields, p.fields = append(p.Fields, name), append(p.fields, f)
	}
	return nil
}

func (p *Plan) setOnly(q aep.Query) error {
	for _, name := range slices.Sorted(maps.Keys(q.Only)) {
		f, err := p.of.field("only", name)
		if err != nil {
			return err
		}
		if strings.ContainsRune(q.Only[name], 0) {
			return errors.New("the values of only must have no NUL")
		}
		p.only = append(p.only, condition{f, q.Only[name]})
	}
	return nil
}

func (p *Plan) setMeasures(q aep.Query) error {
	if len(q.Measures) == 0 {
		q.Measures = aep.Texts{"count"}
	}
	for _, name := range q.Measures {
		m, err := p.of.measure(name)
		if err != nil {
			return err
		}
		if slices.Contains(p.Measures, name) {
			return fmt.Errorf("measures has %s twice", name)
		}
		p.Measures, p.measures, p.needs = append(p.Measures, name), append(p.measures, m), p.needs|m.needs
	}
	if p.of == steps && p.splits(byFailure) && p.needs != needCounts {
		return errors.New("steps can only be counted by failure; for their runs' cost or duration, ask of workflows")
	}
	return nil
}

// Columns returns the names of the bucket, the fields and the measures.
func (p *Plan) Columns() []string {
	return slices.DeleteFunc(slices.Concat([]string{p.Bucket}, p.Fields, p.Measures), func(name string) bool { return name == "" })
}

// Within returns the same plan for another window.
func (p *Plan) Within(w store.Window) *Plan {
	other := *p
	other.window = w
	return &other
}

// KeepingAll returns a plan of steps that also counts those with no model or tool to be grouped by, and the ends that make no step.
func (p *Plan) KeepingAll() *Plan {
	other := *p
	other.keepAll = true
	return &other
}

// anyField tests the fields that the plan groups by, and those of its conditions.
func (p *Plan) anyField(test func(field) bool) bool {
	return slices.ContainsFunc(p.fields, test) || slices.ContainsFunc(p.only, func(c condition) bool { return test(c.field) })
}

func (p *Plan) splits(by split) bool {
	return p.anyField(func(f field) bool { return f.split == by })
}

// parts returns some parts of a run's row, and those that the fields need.
func (p *Plan) parts(parts ...summaries.Part) []summaries.Part {
	for _, f := range p.fields {
		parts = append(parts, f.part)
	}
	for _, c := range p.only {
		parts = append(parts, c.part)
	}
	return parts
}
