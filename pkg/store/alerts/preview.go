package alerts

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/query"
)

// A week that cannot be read by the minute in this time is played through by the hour, which the rollups have.
const finePreviewTime = 4 * time.Second

var errTooFine = &query.LimitError{Message: "The week has too many runs to be read by the minute."}

// Preview plays a rule through the week before a time. Imported history counts here, so that a rule can be tried on it.
func (s *Store) Preview(ctx context.Context, tenant string, r *Rule, now time.Time) (aep.AlertPreview, error) {
	p := aep.AlertPreview{Description: r.Describe(), Since: now.Add(-week).UTC(), Until: now.UTC()}
	play := s.previewQuery
	if r.Failures != nil {
		play = s.previewNews
	}
	err := play(ctx, tenant, r, &p)
	for _, n := range p.Notices {
		if n.Type == aep.NoticeFired {
			p.Fired++
		}
	}
	slices.Reverse(p.Notices)
	p.Notices = p.Notices[:min(len(p.Notices), maxNotices)]
	return p, err
}

func (s *Store) previewNews(ctx context.Context, tenant string, r *Rule, p *aep.AlertPreview) error {
	news, err := s.failures.NewsSince(ctx, tenant, r.Failures.Kind, r.filter, p.Since)
	for _, n := range news {
		notice := r.noticeOf(n)
		notice.Message = withGroup(notice.Message, n.FailureGroup)
		p.Notices = append(p.Notices, notice)
	}
	return err
}

func (s *Store) previewQuery(ctx context.Context, tenant string, r *Rule, p *aep.AlertPreview) error {
	checks := store.Window{Since: p.Since, Until: p.Until}
	stretches, step, err := s.sampleWeek(ctx, tenant, r, checks)
	if err != nil {
		return err
	}
	var before past
	if r.relative {
		before, err = s.readPast(ctx, tenant, r, checks.Widen(step))
		if err != nil {
			return err
		}
	}
	p.StepSeconds = int64(step / time.Second)
	// Nothing is judged before the first run, or a rule that watches for a fall would always have fired at the start.
	first := slices.IndexFunc(stretches, func(one stretch) bool { return !one.empty })
	var played state
	for i, one := range stretches {
		if end := r.usualEnd(one.end); r.relative && !end.Equal(played.UsualEnd) {
			played.Usual, played.UsualEnd = before.usual(r, end), end
		}
		played.Sample = one.sample
		// The last step is not over, so what adds up may seem too low.
		if first < 0 || i < first || one.end.After(p.Until) && query.AddsUp(r.measure()) && r.below != played.Firing {
			continue
		}
		at := slices.MinFunc([]time.Time{one.end, p.Until}, time.Time.Compare)
		if notice := r.advance(&played, at); notice != nil {
			p.Notices = append(p.Notices, *notice)
		}
		p.Points = r.withPoint(p.Points, at, &played)
	}
	return nil
}

// sampleWeek goes in steps of about a fifth of the rule's window.
func (s *Store) sampleWeek(ctx context.Context, tenant string, r *Rule, checks store.Window) (stretches []stretch, step time.Duration, err error) {
	step = time.Minute
	for _, longer := range [...]time.Duration{2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 30 * time.Minute, time.Hour} {
		if 5*longer <= r.window && r.window%longer == 0 {
			step = longer
		}
	}
	plan, err := r.plan(step, r.measure())
	if err != nil {
		return nil, 0, err
	}
	fine, cancel := context.WithTimeoutCause(ctx, finePreviewTime, errTooFine)
	defer cancel()
	stretches, err = s.slide(fine, tenant, r, plan.ByEnd(), step, checks.Widen(step))
	if _, tooMuch := errors.AsType[*query.LimitError](err); tooMuch {
		step = time.Hour
		stretches, err = s.slideHours(ctx, tenant, r, checks.Widen(step))
	}
	return stretches, step, err
}

// withPoint keeps, for each hour, the check that went furthest towards the limit among those that have enough to go by.
func (r *Rule) withPoint(points []aep.AlertPoint, at time.Time, s *state) []aep.AlertPoint {
	point := aep.AlertPoint{Time: at.Add(-time.Nanosecond).Truncate(time.Hour), Threshold: r.threshold(s.Usual)}
	if s.Sample.Count >= r.MinCount {
		point.Value = s.Sample.Value
	}
	if len(points) == 0 || !points[len(points)-1].Time.Equal(point.Time) {
		return append(points, point)
	}
	if last := &points[len(points)-1]; last.Value == nil || point.Value != nil && r.beyond(*point.Value, *last.Value) {
		*last = point
	}
	return points
}
