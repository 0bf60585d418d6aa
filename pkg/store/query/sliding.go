package query

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// ByEnd returns a plan that counts a run at its latest event, and leaves out those still running unless its filter asks for them.
// By its start, a run that lasts longer than a short window would never be seen to fail. Its window should end about now.
func (p *Plan) ByEnd() *Plan {
	other := *p
	other.byEnd = true
	return &other
}

func (p *Plan) hasEnded(status run.Status, latest time.Time) bool {
	return p.window.Has(latest) && (status != run.Running || p.filter.Status == run.Running)
}

// OwnNames returns the names of the plan's source and measures, whichever aliases the query used.
func (p *Plan) OwnNames() (of string, measures []string) {
	return p.of.name, store.Column(p.measures, func(m measure) string { return m.name })
}

// AddsUp reports whether a measure, by its own name, grows with the length of the window. Rates, means and percentiles do not.
func AddsUp(name string) bool {
	return strings.HasSuffix(name, "count") || slices.ContainsFunc(usageMeasures, func(m measure) bool { return m.name == name })
}

// Stretch is the measures of some buckets in a row.
type Stretch struct {
	store.Window
	Values []*float64
	// Empty says that nothing was counted in it.
	Empty bool
}

// Slide answers a plan for each stretch of n buckets in its window, oldest first. The plan must have no fields,
// and buckets of up to an hour in UTC, at whose edges the window begins and ends.
func (s *Store) Slide(ctx context.Context, tenant string, p *Plan, n int) (stretches []Stretch, err error) {
	groups, err := s.Groups(ctx, tenant, p)
	if err != nil {
		return nil, err
	}
	size := p.buckets.size
	byBucket := make([]*Group, p.window.Until.Sub(p.window.Since)/size)
	for _, g := range groups {
		byBucket[g.Bucket.Sub(p.window.Since)/size] = g
	}
	for first := 0; first+n <= len(byBucket); first++ {
		since := p.window.Since.Add(time.Duration(first) * size)
		sum, stretch := &Group{}, Stretch{Window: store.Window{Since: since, Until: since.Add(time.Duration(n) * size)}, Empty: true}
		for _, g := range byBucket[first : first+n] {
			if g != nil {
				sum.add(g)
				stretch.Empty = false
			}
		}
		figures := s.figuresOf(sum)
		stretch.Values = store.Column(p.measures, func(m measure) *float64 { return m.value(figures) })
		stretches = append(stretches, stretch)
	}
	return stretches, nil
}

func (g *Group) add(other *Group) {
	g.Count, g.Failed, g.Errors, g.Events = g.Count+other.Count, g.Failed+other.Failed, g.Errors+other.Errors, g.Events+other.Events
	for _, line := range other.Usage {
		g.Usage.Add(line)
	}
	if m, n := g.Numbers, other.Numbers; m == nil {
		g.Numbers = n
	} else if n != nil {
		g.Numbers = &Numbers{m.Count + n.Count, m.Sum + n.Sum, min(m.Min, n.Min), max(m.Max, n.Max)}
	}
	for slot, n := range other.Details() {
		if g.details == nil {
			g.details = &rollup.Sum{}
		}
		g.details.Add(slot, n)
	}
}
