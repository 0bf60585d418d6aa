package runs

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/compare"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/transcript"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/scores"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

// The search for a good run narrows in three steps, each of which costs more for a run: by summaries, by scores, and by all that was said.
const (
	listedCandidates, scoredCandidates, readCandidates = 500, 200, 40
	// judgedRuns is how many of a candidate's conversation, the latest, speak for it by their scores.
	judgedRuns = 100
	// readCandidateBytes ends the last step early where runs are large, at about a second's work.
	readCandidateBytes = 64 << 20
)

func (s routes) getDiff(c *gin.Context, p *api.Params) error {
	with, among := p.ID("with"), p.Choice()
	a, err := s.findWorkflow(c, p)
	if err != nil {
		return err
	}
	ctx := c.Request.Context()
	among.Tenant = a.Tenant
	var b *summaries.Summary
	if with != "" {
		b, err = s.workflowSummary(ctx, a.Tenant, with)
	} else {
		b, err = s.nearestGood(ctx, a, among)
	}
	if err != nil {
		return api.StoreFailure(err)
	}
	runs := []summaries.Summary{*a, *b}
	rows, err := s.workflowRows(ctx, runs)
	if err != nil {
		return api.StoreFailure(err)
	}
	var sides [2]compare.Run
	err = s.eachSaid(ctx, runs, func(i int, said *transcript.Said) error {
		sides[i] = compare.Run{Said: said, Status: string(runs[i].Reading.Status), Failure: runs[i].Reading.Failure}
		return memory.MeterOf(ctx).Charge(min(runs[i].Pointers.Bytes(), maxSaidBytes))
	})
	if err != nil {
		return api.StoreFailure(err)
	}
	return httpapi.JSON(c, http.StatusOK, struct {
		A workflowRowJSON `json:"a"`
		B workflowRowJSON `json:"b"`
		aep.Alignment
	}{rows[0], rows[1], compare.Align(sides[0], sides[1])})
}

// candidate is a run that went well, and how much speaks for it.
type candidate struct {
	summaries.Summary
	// bonus is on the scale of a likeness, where each aspect that is just the same gives 1.
	bonus, likeness float64
}

// The same user is likely to want the same. A run that is known to be better beats one that is only not known to be bad, unless it is far less alike.
const sameUserBonus, betterScoreBonus = 0.3, 0.3

func best(all []candidate, likeness []float64, n int) []candidate {
	for i := range all {
		all[i].likeness = likeness[i] + all[i].bonus
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(b.likeness, a.likeness) })
	return all[:min(len(all), n)]
}

func runsOf(first *summaries.Summary, others []candidate) []summaries.Summary {
	return append([]summaries.Summary{*first}, store.Column(others, func(c candidate) summaries.Summary { return c.Summary })...)
}

// nearestGood returns the run most like one, among those that went well.
func (s routes) nearestGood(ctx context.Context, to *summaries.Summary, among summaries.Choice) (*summaries.Summary, error) {
	all, err := s.listCandidates(ctx, to, among)
	if err != nil {
		return nil, err
	}
	profiles := store.Column(runsOf(to, all), func(r summaries.Summary) compare.Profile {
		return compare.Profile{compare.Words(r.Reading.Input), compare.Words(r.Reading.Input, r.Reading.Output), compare.Set(r.Terms)}
	})
	all = best(all, compare.Likeness(profiles[0], profiles[1:]), scoredCandidates)
	if len(among.Filter.Scores) == 0 {
		all, err = s.wellScored(ctx, to, all)
		if err != nil {
			return nil, err
		}
	}
	if len(all) == 0 {
		return nil, httpapi.Refusal(http.StatusNotFound, "No run like this one has gone well: completed, with no failure and no bad score. Name a run to compare it with.").
			With("trace_id", to.TraceID)
	}
	n := 0
	for bytes := 0; n < min(len(all), readCandidates) && bytes < readCandidateBytes; n++ {
		bytes += all[n].Pointers.Bytes()
	}
	all, profiles = all[:n], nil
	err = s.eachSaid(ctx, runsOf(to, all), func(_ int, said *transcript.Said) error {
		profiles = append(profiles, compare.ProfileOf(said))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &best(all, compare.Likeness(profiles[0], profiles[1:]), 1)[0].Summary, nil
}

// listCandidates takes the latest runs of the same name that completed with no failure, and the latest of those for the same user.
func (s routes) listCandidates(ctx context.Context, to *summaries.Summary, among summaries.Choice) (all []candidate, err error) {
	among.Filter.Status = cmp.Or(among.Filter.Status, run.Completed)
	if name, _ := among.Filter.Take(filter.TagName); name == "" {
		among.Filter.Tags = filter.WithTagsOf(among.Filter.Tags, &run.Summary{Name: to.Reading.Name})
	}
	seen := map[string]bool{to.TraceID: true}
	for _, user := range slices.Compact([]string{among.Filter.User, cmp.Or(among.Filter.User, to.Reading.User)}) {
		among.Filter.User = user
		runs, err := s.Summaries.List(ctx, summaries.Listing{Choice: among, Kind: summaries.Run, Limit: listedCandidates})
		if err != nil {
			return nil, err
		}
		for _, r := range runs {
			// Another turn of its own conversation has the same history, but is no other attempt unless it was asked the same.
			otherTurn := r.Reading.Conversation != "" && r.Reading.Conversation == to.Reading.Conversation && r.Reading.Input != to.Reading.Input
			if seen[r.TraceID] || otherTurn || r.Reading.Failures+r.Reading.Blocks > 0 {
				continue
			}
			one := candidate{Summary: r}
			if r.Reading.User != "" && r.Reading.User == to.Reading.User {
				one.bonus = sameUserBonus
			}
			all, seen[r.TraceID] = append(all, one), true
		}
	}
	return all, nil
}

// wellScored judges a run by its own scores or, if it has none, by those of its conversation.
func (s routes) wellScored(ctx context.Context, to *summaries.Summary, all []candidate) (good []candidate, err error) {
	runs := runsOf(to, all)
	sums, err := scores.New(s.Reads).SumOfRuns(ctx, runs...)
	if err != nil {
		return nil, err
	}
	conversations, err := s.sumConversations(ctx, store.Column(runs, conversationOf), judgedRuns)
	if err != nil {
		return nil, err
	}
	for i := range sums {
		if len(sums[i]) == 0 {
			sums[i] = conversations[i].Scores
		}
	}
	highest := compare.BestOf(sums...)
	for i, one := range all {
		if merit := compare.Merit(sums[i+1], sums[0], highest); merit >= 0 {
			one.bonus += float64(merit) * betterScoreBonus
			good = append(good, one)
		}
	}
	return good, nil
}
