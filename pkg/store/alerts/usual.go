package alerts

import (
	"context"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/query"
)

// leastSamples is how many a median needs for one odd value not to decide it.
const leastSamples = 3

// hours is the rule's window in whole hours, in which the past is summed already.
func (r *Rule) hours() time.Duration { return max(r.window, time.Hour) }

// usualEnd is the end of the whole hours that stand for the window of a check.
func (r *Rule) usualEnd(at time.Time) time.Time {
	return at.Add((r.hours() - r.window) / 2).Round(time.Hour)
}

// past has a rule's values for the stretches of whole hours that had anything, by their ends, each scaled to its window.
type past map[time.Time]float64

// readPast reads what the usual levels of the checks in a window are made of.
func (s *Store) readPast(ctx context.Context, tenant string, r *Rule, checks store.Window) (past, error) {
	stretches, err := s.slideHours(ctx, tenant, r, store.Window{Since: r.usualEnd(checks.Since).Add(-week), Until: r.usualEnd(checks.Until).Add(-r.hours())})
	if err != nil {
		return nil, err
	}
	// The first that have anything reach back to before there were runs, and would make the level seem lower.
	first := slices.IndexFunc(stretches, func(one stretch) bool { return !one.empty })
	known := past{}
	for i, one := range stretches {
		if one.Value != nil && !one.empty && (first == 0 || i >= first+int(r.hours()/time.Hour)-1) {
			known[one.end] = *one.Value
		}
	}
	return known, nil
}

// usual is the median of the same time of day over the week before a check. Where too few days had anything then, a
// rule that watches for a rise takes that of all the week's hours. One that watches for a fall does not, or it would fire every night.
func (p past) usual(r *Rule, end time.Time) *float64 {
	every := func(step time.Duration) (values []float64) {
		for back := max(step, r.hours()); back <= week; back += step {
			if value, ok := p[end.Add(-back).UTC()]; ok {
				values = append(values, value)
			}
		}
		return values
	}
	values := every(day)
	if len(values) < leastSamples && !r.below {
		values = every(time.Hour)
	}
	if len(values) < leastSamples {
		return nil
	}
	slices.Sort(values)
	return new(values[(len(values)-1)/2]/2 + values[len(values)/2]/2)
}

// stretch is a sample of the past.
type stretch struct {
	sample
	end   time.Time
	empty bool
}

func (s *Store) slideHours(ctx context.Context, tenant string, r *Rule, ends store.Window) ([]stretch, error) {
	plan, err := r.plan(time.Hour, r.measure())
	if err != nil {
		return nil, err
	}
	return s.slide(ctx, tenant, r, plan, time.Hour, ends)
}

// slide samples the windows that end at each step from ends.Since to ends.Until. A step that is longer than the rule's window is scaled down to that.
func (s *Store) slide(ctx context.Context, tenant string, r *Rule, plan *query.Plan, step time.Duration, ends store.Window) ([]stretch, error) {
	length := max(r.window, step)
	found, err := s.queries.Slide(ctx, tenant, plan.Within(store.Window{Since: ends.Since.Add(-length), Until: ends.Until}), int(length/step))
	return store.Column(found, func(f query.Stretch) stretch {
		one := stretch{r.sampleOf(plan, f.Values), f.Until.UTC(), f.Empty}
		if length > r.window {
			one.Count = one.Count * int64(r.window/time.Minute) / int64(length/time.Minute)
			if one.Value != nil && query.AddsUp(r.measure()) {
				one.Value = new(*one.Value / length.Minutes() * r.window.Minutes())
			}
		}
		return one
	}), err
}
