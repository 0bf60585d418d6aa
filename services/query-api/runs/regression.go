package runs

import (
	"context"
	"math"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/transcript"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/scores"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

// getRegressionSet reads the list a page at a time, and holds no connection while it writes.
func (s routes) getRegressionSet(c *gin.Context, p *api.Params) error {
	listing := summaries.Listing{Choice: p.Choice(), Kind: summaries.Run, Sort: api.OneOf(p, "sort", aep.WorkflowSorts)}
	listing.ActiveSince = p.Instant("active_since", store.AllTime.Since)
	left := p.AnyLimit(math.MaxInt)
	if err := s.Begin(c, p); err != nil {
		return err
	}
	ctx := c.Request.Context()
	c.Header("Content-Disposition", api.Attachment("regression-set", ".jsonl"))
	return s.Send(c, outlineContentType, func(b *api.Body) error {
		for free := p.Meter.Mark(); left > 0; free() {
			listing.Limit = min(left, api.MaxPageSize)
			runs, err := s.Summaries.List(ctx, listing)
			if err == nil {
				err = s.writeTestCases(ctx, b, runs)
			}
			if err != nil || len(runs) < listing.Limit {
				return err
			}
			left, listing.After = left-len(runs), new(listing.Position(&runs[len(runs)-1]))
		}
		return nil
	})
}

func (s routes) writeTestCases(ctx context.Context, b *api.Body, runs []summaries.Summary) error {
	sums, err := scores.New(s.Reads).Sum(ctx, store.Column(runs, func(r summaries.Summary) scores.Subjects {
		return scores.Subjects{Tenant: r.Tenant, Traces: []string{r.TraceID}, Conversations: []string{r.Reading.Conversation}}
	})...)
	if err != nil {
		return err
	}
	return s.eachSaid(ctx, runs, func(i int, said *transcript.Said) error {
		r := &runs[i]
		b.Value(aep.TestCase{
			TraceID: r.TraceID, TenantID: r.Tenant, ConversationID: r.Reading.Conversation, Name: r.Reading.Name, Release: r.Reading.Release,
			StartedAt: r.StartedText, Status: aep.Status(r.Reading.Status), Failure: api.OrNull(r.Reading.Failure), Scores: sums[i],
			History: store.Column(said.History(), transcript.Public), Input: said.Question, Output: said.Answer, ToolCalls: said.ToolUses(),
			Truncated: said.Truncated,
		})
		b.Text("\n")
		return b.Err
	})
}
