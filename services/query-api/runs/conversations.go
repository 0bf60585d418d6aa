package runs

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/scores"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

const (
	// maxSummedRuns is how many of a conversation's runs, the latest, give it their scores, and all its figures in a list.
	// A sender that gives every run one id must not make the list read them all.
	maxSummedRuns = 1000
	// turnRefBytes is a turnRef in a slice that grows, without its id.
	turnRefBytes = 120
)

type conversationJSON struct {
	ID         string         `json:"conversation_id"`
	TenantID   string         `json:"tenant_id"`
	UserID     *string        `json:"user_id"`
	Name       *string        `json:"name"`
	Status     run.Status     `json:"status"`
	Input      *string        `json:"input"`
	Output     *string        `json:"output"`
	Runs       int            `json:"runs"`
	FailedRuns int            `json:"failed_runs"`
	ErrorCount int64          `json:"error_count"`
	Usage      *usage.Report  `json:"usage,omitzero"`
	Scores     []aep.ScoreSum `json:"scores"`
	StartedAt  string         `json:"started_at"`
	UpdatedAt  string         `json:"updated_at"`
	Truncated  bool           `json:"truncated,omitzero"`
}

// turnRef is a run's place in its conversation. Turns go by their start, since a slow one may end after the next.
type turnRef struct {
	from  int64
	key   record.Key
	trace string
}

func refOf(r *summaries.Summary) turnRef { return turnRef{r.Reading.From, r.TraceKey, r.TraceID} }

func (a turnRef) compare(b turnRef) int {
	return cmp.Or(cmp.Compare(a.from, b.from), bytes.Compare(a.key[:], b.key[:]))
}

// conversation sums up runs that come from the most recently active.
type conversation struct {
	conversationJSON
	first, last turnRef
	to          int64
	tally       usage.Tally
	turns       []turnRef
}

func (c *conversation) add(r *summaries.Summary) {
	ref, reading := refOf(r), &r.Reading
	if c.Runs == 0 || ref.compare(c.first) < 0 {
		c.first, c.Input = ref, api.OrNull(reading.Input)
	}
	if c.Runs == 0 || ref.compare(c.last) > 0 {
		c.last, c.Name, c.Status, c.Output = ref, api.OrNull(reading.Name), reading.Status, api.OrNull(reading.Output)
	}
	if c.Runs == 0 || reading.To > c.to {
		c.to = reading.To
	}
	if reading.Status == run.Failed {
		c.FailedRuns++
	}
	c.UserID, c.turns = cmp.Or(c.UserID, api.OrNull(reading.User)), append(c.turns, ref)
	c.Runs, c.ErrorCount = c.Runs+1, c.ErrorCount+reading.Failures
	c.tally.Add(reading.Usage...)
}

// sumConversations returns one for each group, with no Runs if it is gone. It reads the most recently active runs of each, and puts them in order.
func (s routes) sumConversations(ctx context.Context, groups []summaries.Group, mostRuns int) ([]*conversation, error) {
	byGroup := map[summaries.Group]*conversation{}
	all := store.Column(groups, func(g summaries.Group) *conversation {
		byGroup[g] = cmp.Or(byGroup[g], &conversation{conversationJSON: conversationJSON{ID: g.ID, TenantID: g.Tenant}})
		return byGroup[g]
	})
	err := s.Summaries.LastRunsOf(ctx, summaries.Conversations, slices.Collect(maps.Keys(byGroup)), mostRuns+1, func(r *summaries.Summary) error {
		c := byGroup[summaries.Conversations.Of(r)]
		if c.Runs == mostRuns {
			c.Truncated = true
			return nil
		}
		c.add(r)
		return memory.MeterOf(ctx).Charge(turnRefBytes + len(r.TraceID))
	})
	if err != nil {
		return nil, err
	}
	sums, err := scores.New(s.Reads).Sum(ctx, store.Column(all, func(c *conversation) scores.Subjects {
		traces := store.Column(c.turns[:min(len(c.turns), maxSummedRuns)], func(t turnRef) string { return t.trace })
		return scores.Subjects{Tenant: c.TenantID, Traces: traces, Conversations: []string{c.ID}}
	})...)
	if err != nil {
		return nil, err
	}
	for i, c := range all {
		slices.SortFunc(c.turns, turnRef.compare)
		c.Scores, c.Usage = sums[i], s.Prices.Report(c.tally)
		c.StartedAt, c.UpdatedAt = eventjson.Timestamp(time.UnixMicro(c.first.from)), eventjson.Timestamp(time.UnixMicro(c.to))
	}
	return all, nil
}

func conversationOf(r summaries.Summary) summaries.Group { return summaries.Conversations.Of(&r) }

func (s routes) listConversations(c *gin.Context, p *api.Params) error {
	listing, pageSize := readListing(p, summaries.Run, api.ConversationList, aep.SortTime)
	upToDate, err := s.BeginReport(c, p)
	if err != nil {
		return err
	}
	latest, err := s.Summaries.Latest(c.Request.Context(), summaries.Conversations, listing)
	if err != nil {
		return api.StoreFailure(err)
	}
	reply := struct {
		Conversations []conversationJSON `json:"conversations"`
		NextCursor    *string            `json:"next_cursor"`
		UpToDate      bool               `json:"up_to_date"`
	}{UpToDate: upToDate}
	latest, reply.NextCursor = api.Page(latest, pageSize, afterActivity(api.ConversationList))
	all, err := s.sumConversations(c.Request.Context(), store.Column(latest, conversationOf), maxSummedRuns)
	if err != nil {
		return api.StoreFailure(err)
	}
	for _, one := range all {
		if one.Runs > 0 {
			reply.Conversations = append(reply.Conversations, one.conversationJSON)
		}
	}
	return httpapi.JSON(c, http.StatusOK, reply)
}

// resumedBy returns the run that followed a waiting one in its conversation, or nil.
func (s routes) resumedBy(ctx context.Context, waiting *summaries.Summary) (trace *string, err error) {
	if waiting.Reading.Status != run.Waiting || waiting.Reading.Conversation == "" {
		return nil, nil
	}
	var next turnRef
	later := summaries.Choice{Tenant: waiting.Tenant, ActiveSince: time.UnixMicro(waiting.Reading.From)}
	err = s.Summaries.RunsOf(ctx, summaries.Conversations, later, []summaries.Group{conversationOf(*waiting)}, func(r *summaries.Summary) error {
		if ref := refOf(r); ref.compare(refOf(waiting)) > 0 && (next.trace == "" || ref.compare(next) < 0) {
			next = ref
		}
		return nil
	})
	return api.OrNull(next.trace), err
}
