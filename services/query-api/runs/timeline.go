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
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

const (
	defaultTimelineSize = 100
	maxTypeCharacters   = 100
	maxSearchCharacters = 200
)

// eventFilter chooses among the events of a session. The store applies the
// timeline; role and text need the event itself.
type eventFilter struct {
	timeline store.Timeline
	role     aep.Role
	text     *search.Matcher
}

func readEventFilter(p *api.Params) eventFilter {
	return eventFilter{
		timeline: store.Timeline{Type: aep.Type(p.Text("type", maxTypeCharacters))},
		role:     api.OneOf(p, "role", aep.Roles),
		text:     search.New(p.Text("q", maxSearchCharacters)).WithEnvelope(p.Flag("envelope")),
	}
}

// events yields the events of a session that pass a filter.
func (s routes) events(ctx context.Context, session store.Session, f eventFilter) iter.Seq2[store.Event, error] {
	f.timeline.Tenant, f.timeline.SessionID = session.Tenant, session.ID
	return func(yield func(store.Event, error) bool) {
		if session.EventCount == 0 {
			return
		}
		var fields eventjson.Fields
		hasRole := func(event []byte) bool {
			return f.role == "" || fields.Read(event) == nil && eventjson.Text(fields.Role) == string(f.role)
		}
		for event, err := range s.Store.Events(ctx, f.timeline) {
			if (err != nil || f.text.Match(event.JSON) && hasRole(event.JSON)) && !yield(event, err) {
				return
			}
		}
	}
}

func (s routes) listEvents(c *gin.Context, p *api.Params) error {
	filter, pageSize := readEventFilter(p), p.Limit(defaultTimelineSize, api.MaxLimit)
	filter.timeline.After, filter.timeline.Expect = p.Cursor(api.EventList), pageSize+1
	session, err := s.findSession(c, p)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return s.Send(c, api.JSONContentType, func(b *api.Body) error {
		b.Text(`{"session_id":`)
		b.Value(session.ID)
		b.Text(`,"events":[`)
		var nextCursor *string
		var last store.Place
		n := 0
		for event, err := range s.events(c.Request.Context(), session, filter) {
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
