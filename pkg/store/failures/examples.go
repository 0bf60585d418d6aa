package failures

import (
	"context"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/groups"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// runsOf lists the newest of a group's runs that were active in the window.
func runsOf(v View, t *tally, limit int) summaries.Listing {
	window := v.Window.Widen(time.Hour)
	v.Filter.Tags = append(slices.Clip(v.Filter.Tags), digest.Tag{Name: digest.TagFailure, Value: t.ID})
	choice := summaries.Choice{Tenant: t.Tenant, Filter: v.Filter, Started: store.Window{Since: store.AllTime.Since, Until: window.Until}}
	// A run's place in the list is never later than its arrival, however it is dated.
	if window.Since.Before(time.Now()) {
		choice.ActiveSince = window.Since
	}
	return summaries.Listing{Choice: choice, Kind: summaries.Run, Limit: limit, Most: t.ever}
}

// quickExamples looks back from soon after the group's last failure, so that one that stopped weeks ago costs no
// walk past all the runs since. It passes over runs that went on for longer than that, unless there are too few others.
func (s *Store) quickExamples(ctx context.Context, v View, t *tally) ([]aep.FailureExample, error) {
	const most, soon = 3, 5 * time.Minute
	l := runsOf(v, t, int(min(most, t.Runs)))
	l.After = &summaries.Position{Place: store.Place{Time: time.Unix(t.lastInView, 0).Add(soon)}}
	runs, err := s.summaries.List(ctx, l)
	if err == nil && len(runs) < l.Limit {
		l.After = nil
		runs, err = s.summaries.List(ctx, l)
	}
	return store.Column(runs, exampleOf), err
}

func exampleOf(of summaries.Summary) aep.FailureExample {
	return aep.FailureExample{
		TraceID: of.TraceID, StartedAt: of.Started.Time.UTC(), Status: aep.Status(of.Reading.Status),
		Input: of.Reading.Input, UserID: of.Reading.User, Release: of.Reading.Release,
	}
}

// examplesWithErrors reads the events of those that are not long, for the error as it was sent.
func (s *Store) examplesWithErrors(ctx context.Context, v View, t *tally) ([]aep.FailureExample, error) {
	const most = 10
	if t.Count <= 0 {
		return nil, nil
	}
	runs, err := s.summaries.List(ctx, runsOf(v, t, most))
	if err != nil {
		return nil, err
	}
	examples, group := store.Column(runs, exampleOf), digest.GroupOf(t.Kind, t.labels)
	short := slices.DeleteFunc(runs, func(of summaries.Summary) bool { return of.EventCount > summaries.MaxWhole })
	return examples, s.reports.EachReading(ctx, short, func(of *summaries.Summary, r *run.Run) error {
		members := groups.Of(r)
		if n := slices.IndexFunc(members, func(m groups.Member) bool { return m.Group == group }); n >= 0 {
			example := &examples[slices.IndexFunc(examples, func(e aep.FailureExample) bool { return e.TraceID == of.TraceID })]
			example.EventID, example.Error = members[n].Event.ID, members[n].Error
		}
		return nil
	})
}
