package alerts

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/failures"
)

const (
	// lateFailures is how long after its time a failure may arrive, and still be news.
	lateFailures = time.Hour
	// oldestNews is under the shortest retention, whose pruning makes an old group seem to begin later.
	oldestNews = 12 * time.Hour
	// provisionalWait is for the span above a failure, which may move that to another group.
	provisionalWait = 5 * time.Minute
	// Of the groups that one check finds, up to maxNews go into the history, and the first maxCalls call the webhooks.
	maxNews, maxCalls = 200, 5
)

// occasionOf stays the same when an earlier failure arrives late, and changes each time that the group is resolved.
func occasionOf(n failures.News) string {
	if n.State == aep.FailureReturned {
		return fmt.Sprint(n.ID, " ", n.MarkedAt.Unix())
	}
	return n.ID
}

// newsFrom is the earliest time at which a group may have begun or come back to be told now.
func (c *check) newsFrom(now time.Time) time.Time {
	last := slices.MaxFunc([]time.Time{c.state.CheckedAt, c.state.Since, now.Add(-oldestNews)}, time.Time.Compare)
	return last.Add(-lateFailures)
}

func (s *Store) readNews(ctx context.Context, round Round, checks []*check, imported time.Time) (decide func(*check), err error) {
	first := checks[0]
	since := slices.MinFunc(store.Column(checks, func(c *check) time.Time { return c.newsFrom(round.By) }), time.Time.Compare)
	news, err := s.failures.NewsSince(ctx, first.tenant, first.Failures.Kind, first.filter, since)
	if err != nil {
		return nil, err
	}
	news = slices.DeleteFunc(news, func(n failures.News) bool {
		return !n.At.After(imported) || n.Provisional && round.By.Sub(n.At) < provisionalWait
	})
	told, err := s.toldOf(ctx, checks, news)
	return func(c *check) {
		from := c.newsFrom(round.By)
		for _, n := range news {
			if occasion := occasionOf(n); len(c.told) < maxNews && !n.At.Before(from) && !told[[2]string{c.id, occasion}] {
				notice := c.noticeOf(n)
				notice.AlertID = c.id
				c.told = append(c.told, entry{occasion, &notice, len(c.told) >= maxCalls})
			}
		}
		if len(c.told) > maxCalls {
			c.told[maxCalls-1].notice.More = len(c.told) - maxCalls
		}
		c.state.CheckedAt = round.By
	}, err
}

func (r *Rule) noticeOf(n failures.News) aep.Notice {
	return aep.Notice{Type: aep.NoticeFired, Name: r.Name, Time: n.At, Message: r.tellOfGroup(n.FailureGroup), FailureID: n.ID}
}

// toldOf has the pairs of a rule's id and an occasion that are in its history.
func (s *Store) toldOf(ctx context.Context, checks []*check, news []failures.News) (map[[2]string]bool, error) {
	told := map[[2]string]bool{}
	if len(news) == 0 {
		return told, nil
	}
	var pair [2]string
	return told, store.ReadEach(ctx, s.primary, store.Survey, `SELECT alert_id, occasion FROM alert_notices WHERE alert_id = ANY ($1) AND occasion = ANY ($2)`,
		[]any{store.Column(checks, func(c *check) string { return c.id }), store.Column(news, occasionOf)}, []any{&pair[0], &pair[1]}, func() error {
			told[pair] = true
			return nil
		})
}
