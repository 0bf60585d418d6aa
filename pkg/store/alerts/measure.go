package alerts

import (
	"context"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/query"
)

// readQuery also reads the part of the window that comes after all imported history, if any is in it. A rule then moves only if the two agree.
func (s *Store) readQuery(ctx context.Context, round Round, checks []*check, imported time.Time) (decide func(*check), err error) {
	first := checks[0]
	plan, err := first.plan(0, store.Column(checks, (*check).measure)...)
	if err != nil {
		return nil, err
	}
	starts := []time.Time{round.By.Add(-first.window)}
	if !imported.Before(starts[0]) {
		starts = append(starts, imported.Add(time.Microsecond))
	}
	var answers [][]*float64
	for _, since := range starts {
		result, err := s.queries.Run(ctx, first.tenant, plan.ByEnd().Within(store.Window{Since: since, Until: round.By}))
		if err != nil {
			return nil, err
		}
		answers = append(answers, result.Rows[0].Values)
	}
	if err := s.refreshUsual(ctx, round.By, checks); err != nil {
		return nil, err
	}
	return func(c *check) {
		c.decide(round, c.sampleOf(plan, answers[0]), c.sampleOf(plan, answers[len(answers)-1]))
	}, nil
}

func (s *Store) refreshUsual(ctx context.Context, at time.Time, checks []*check) (err error) {
	pasts, end := map[string]past{}, checks[0].usualEnd(at)
	for _, c := range checks {
		if !c.relative || c.state.Usual != nil && c.state.UsualEnd.Equal(end) {
			continue
		}
		if pasts[c.measure()] == nil {
			pasts[c.measure()], err = s.readPast(ctx, c.tenant, c.Rule, store.Window{Since: at, Until: at})
			if err != nil {
				return err
			}
		}
		c.state.Usual, c.state.UsualEnd = pasts[c.measure()].usual(c.Rule, end), end
	}
	return nil
}

func (c *check) decide(round Round, whole, live sample) {
	s := &c.state
	s.Sample = whole
	if s.CheckedAt.Before(round.TakingEventsSince) && round.By.Sub(s.CheckedAt) > max(c.window, longestGap) {
		s.Turning = time.Time{}
	}
	switch crossed := c.crossed(whole, s.Usual); {
	case crossed != s.Firing && crossed != c.crossed(live, s.Usual):
		s.Problem = problemImport
	case crossed && !s.Firing && c.below && query.AddsUp(c.measure()) && round.By.Sub(round.TakingEventsSince) < min(c.window, resendTime):
		s.Problem = problemResend
	}
	if s.Problem != "" {
		s.CheckedAt, s.Turning = round.By, time.Time{}
		return
	}
	if c.relative && s.Usual == nil {
		s.Problem = problemNoUsual
	}
	if notice := c.advance(s, round.By); notice != nil {
		notice.AlertID = c.id
		c.told = []entry{{notice: notice}}
	}
}
