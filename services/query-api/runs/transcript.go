package runs

import (
	"context"
	"encoding/binary"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/transcript"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

const (
	defaultTurns, maxTurns = 50, 200
	// maxTranscriptRuns, of which each page reads the summaries, take about a second.
	maxTranscriptRuns = 100_000
	// leadTurns are read before a page, to learn what has been said. One would do, but for runs that reached no model.
	leadTurns = 5
)

type turnJSON struct {
	workflowRowJSON
	Number    int           `json:"number"`
	ResumedBy *string       `json:"resumed_by,omitzero"`
	Messages  []aep.Message `json:"messages"`
	Truncated bool          `json:"truncated"`
}

func (a turnRef) cursor() string {
	return api.TurnList.Encode(append(binary.BigEndian.AppendUint64(nil, uint64(a.from)), a.key[:]...))
}

// readTurnCursor returns the turn that the page follows, or nil.
func readTurnCursor(p *api.Params) *turnRef {
	const fromBytes = 8
	position := []byte(p.TextCursor(api.TurnList))
	if len(position) == fromBytes+len(record.Key{}) {
		return &turnRef{from: int64(binary.BigEndian.Uint64(position)), key: record.Key(position[fromBytes:])}
	}
	if len(position) > 0 {
		p.RefuseCursor()
	}
	return nil
}

func readSkip(p *api.Params) int {
	skip, err := strconv.Atoi(httpapi.Query(p.Context, "skip"))
	if p.Given("skip") && (err != nil || skip < 0) {
		p.Refuse("skip must be a whole number from 0.")
	}
	return skip
}

func (s routes) getConversation(c *gin.Context, p *api.Params) error {
	id, limit, after, start := p.PathID("conversationId"), p.Limit(defaultTurns, maxTurns), readTurnCursor(p), readSkip(p)
	if err := s.Begin(c, p); err != nil {
		return err
	}
	ctx := c.Request.Context()
	found, err := s.findConversation(ctx, p.Tenant, id)
	if err != nil {
		return api.StoreFailure(err)
	}
	if after != nil {
		var listed bool
		start, listed = slices.BinarySearchFunc(found.turns, *after, turnRef.compare)
		if listed {
			start++
		}
	}
	start = min(start, len(found.turns))
	end := min(start+limit, len(found.turns))
	var nextCursor *string
	if end < len(found.turns) {
		nextCursor = new(found.turns[end-1].cursor())
	}
	return s.Send(c, api.JSONContentType, func(b *api.Body) error {
		b.Text(`{`)
		b.Members(found.conversationJSON)
		b.Text(`,"next_cursor":`)
		b.Value(nextCursor)
		b.Text(`,"turns":[`)
		err := s.writeTurns(ctx, b, found, start, end)
		b.Text(`]}`)
		return err
	})
}

func (s routes) findConversation(ctx context.Context, tenant, id string) (*conversation, error) {
	tenants, err := store.TenantsInView(ctx, s.Reads, tenant)
	if err != nil {
		return nil, err
	}
	found, err := s.sumConversations(ctx, store.Column(tenants, func(t string) summaries.Group { return summaries.Group{Tenant: t, ID: id} }), maxTranscriptRuns)
	found = slices.DeleteFunc(found, func(c *conversation) bool { return c.Runs == 0 })
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, httpapi.NewError(http.StatusNotFound, "Conversation not found").With("conversation_id", id)
	case len(found) > 1:
		return nil, &summaries.AmbiguousError{Tenants: store.Column(found, func(c *conversation) string { return c.TenantID })}
	}
	return found[0], nil
}

func (s routes) writeTurns(ctx context.Context, b *api.Body, of *conversation, start, end int) error {
	numbers := map[record.Key]int{}
	for n := max(start-leadTurns, 0); n < end; n++ {
		numbers[of.turns[n].key] = n + 1
	}
	runs, err := s.Summaries.Among(ctx, summaries.Choice{Tenant: of.TenantID}, slices.Collect(maps.Keys(numbers)))
	if err != nil {
		return err
	}
	slices.SortFunc(runs, func(a, b summaries.Summary) int { return numbers[a.TraceKey] - numbers[b.TraceKey] })
	rows, err := s.workflowRows(ctx, runs)
	if err != nil {
		return err
	}
	var said transcript.Transcript
	written := 0
	return s.eachSaid(ctx, runs, func(i int, one *transcript.Said) error {
		turn := turnJSON{workflowRowJSON: rows[i], Number: numbers[runs[i].TraceKey], Messages: said.Turn(one), Truncated: one.Truncated}
		if turn.Number <= start {
			return nil
		}
		if turn.Status == run.Waiting && turn.Number < len(of.turns) {
			turn.ResumedBy = &of.turns[turn.Number].trace
		}
		b.Comma(written)
		b.Value(&turn)
		written++
		return b.Err
	})
}
