package scores

import (
	"context"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// Senders choose names and categories freely, so a sum has only so many: the first names, and the commonest categories of each.
const maxNames, maxCategories = 50, 20

// Subjects are some runs and conversations of one tenant. An id may be repeated, or "".
type Subjects struct {
	Tenant                string
	Traces, Conversations []string
}

const sumScores = `
	SELECT place, name, category, count(*), count(value), coalesce(sum(value), 0)
	FROM (SELECT DISTINCT * FROM unnest($1::integer[], $2::uuid[])) w (place, subject), LATERAL (
		SELECT name, category, value FROM scores WHERE trace_key = subject
		UNION ALL
		SELECT name, category, value FROM scores WHERE conversation_key = subject
	) s GROUP BY place, name, category ORDER BY place, name, count(*) DESC, category`

// Sum returns the sums of each group's scores, by name. None is nil.
func (s *Store) Sum(ctx context.Context, groups ...Subjects) ([][]aep.ScoreSum, error) {
	sums := make([][]aep.ScoreSum, len(groups))
	var places []int
	var subjects []record.Key
	for i, g := range groups {
		sums[i] = []aep.ScoreSum{}
		for _, id := range g.Traces {
			places, subjects = append(places, i), append(subjects, record.TraceKey(g.Tenant, id))
		}
		for _, id := range g.Conversations {
			places, subjects = append(places, i), append(subjects, record.ConversationKey(g.Tenant, id))
		}
	}
	if len(subjects) == 0 {
		return sums, nil
	}
	var (
		place          int
		name           string
		category       *string
		count, numbers int64
		total          float64
		// These are over the rows of one name so far.
		allNumbers int64
		allTotal   float64
	)
	return sums, store.ReadEach(ctx, s.db, store.Survey, sumScores, []any{places, subjects}, []any{&place, &name, &category, &count, &numbers, &total}, func() error {
		if n := len(sums[place]); n == 0 || sums[place][n-1].Name != name {
			if n == maxNames {
				return nil
			}
			sums[place], allNumbers, allTotal = append(sums[place], aep.ScoreSum{Name: name, Categories: map[string]int64{}}), 0, 0
		}
		sum := &sums[place][len(sums[place])-1]
		sum.Count, allNumbers, allTotal = sum.Count+count, allNumbers+numbers, allTotal+total
		if allNumbers > 0 {
			sum.Value = new(allTotal / float64(allNumbers))
		}
		if category != nil && len(sum.Categories) < maxCategories {
			sum.Categories[*category] = count
		}
		return nil
	})
}

// SumOfRuns is Sum for the scores of each run and its steps, without those of its conversation.
func (s *Store) SumOfRuns(ctx context.Context, runs ...summaries.Summary) ([][]aep.ScoreSum, error) {
	return s.Sum(ctx, store.Column(runs, func(r summaries.Summary) Subjects { return Subjects{Tenant: r.Tenant, Traces: []string{r.TraceID}} })...)
}

// runsOfUser bounds the work for a page of users, of whom one may have millions of runs.
const runsOfUser = 200

// SumOfUsers is Sum for the latest chosen runs of each user, and their conversations.
func (s *Store) SumOfUsers(ctx context.Context, c summaries.Choice, users []summaries.Group) ([][]aep.ScoreSum, error) {
	subjects := store.Column(users, func(u summaries.Group) Subjects { return Subjects{Tenant: u.Tenant} })
	err := summaries.New(s.db).LatestOfUsers(ctx, c, users, runsOfUser, func(place int, trace, conversation string) {
		of := &subjects[place]
		of.Traces = append(of.Traces, trace)
		if conversation != "" {
			of.Conversations = append(of.Conversations, conversation)
		}
	})
	if err != nil {
		return nil, err
	}
	return s.Sum(ctx, subjects...)
}
