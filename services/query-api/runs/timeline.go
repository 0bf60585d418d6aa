package runs

import (
	"context"
	"errors"
	"iter"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/search"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

const (
	defaultTimelineSize = 100
	maxTypeCharacters   = 100
	maxSearchCharacters = 200
)

// eventFilter chooses among the events of a session.
type eventFilter struct {
	after *store.Place
	kind  aep.Type
	role  aep.Role
	text  *search.Matcher
}

func readEventFilter(p *api.Params) eventFilter {
	return eventFilter{
		kind: aep.Type(p.Text("type", maxTypeCharacters)),
		role: api.OneOf(p, "role", aep.Roles),
		text: search.New(p.Text("q", maxSearchCharacters)).WithEnvelope(p.Flag("envelope")),
	}
}

// filtered yields the events of a session that pass a filter.
func (s routes) filtered(ctx context.Context, session *summaries.Summary, f eventFilter) iter.Seq2[*block.Event, error] {
	return func(yield func(*block.Event, error) bool) {
		var fields eventjson.Fields
		passes := func(e *block.Event) bool {
			return (f.kind == "" || e.Type == f.kind) && f.text.Match(e.JSON) &&
				(f.role == "" || fields.Read(e.JSON) == nil && eventjson.Text(fields.Role) == string(f.role))
		}
		for event, err := range s.Events.Timeline(ctx, session, f.after) {
			if (err != nil || passes(event)) && !yield(event, err) {
				return
			}
		}
	}
}

func (s routes) listEvents(c *gin.Context, p *api.Params) error {
	filter, pageSize := readEventFilter(p), p.Limit(defaultTimelineSize, api.MaxLimit)
	filter.after = p.Cursor(api.EventList)
	session, err := s.findSession(c, p)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return s.Send(c, api.JSONContentType, func(b *api.Body) error {
		b.Text(`{"session_id":`)
		b.Value(session.SessionID)
		b.Text(`,"events":[`)
		var nextCursor *string
		var last store.Place
		n := 0
		for event, err := range s.filtered(c.Request.Context(), session, filter) {
			if err != nil || b.Err != nil {
				return err
			}
			if n == pageSize {
				nextCursor = new(api.EventList.Cursor(last))
				break
			}
			b.Comma(n)
			b.Bytes(event.JSON)
			last, n = event.Place, n+1
		}
		b.Text(`],`)
		b.Members(struct {
			NextCursor *string `json:"next_cursor"`
			TenantID   *string `json:"tenant_id"`
			Total      int64   `json:"total"`
		}{nextCursor, api.OrNull(session.Tenant), session.EventCount})
		b.Text(`}`)
		return nil
	})
}
