package queryapi

import (
	"context"
	"errors"
	"iter"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/search"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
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

func (p *params) eventFilter() eventFilter {
	return eventFilter{
		timeline: store.Timeline{Type: aep.Type(p.text("type", maxTypeCharacters))},
		role:     oneOf(p, "role", aep.Roles),
		text:     search.New(p.text("q", maxSearchCharacters)),
	}
}

// events yields the events of a session that pass a filter.
func (s *Service) events(ctx context.Context, session store.Session, f eventFilter) iter.Seq2[store.Event, error] {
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

func (s *Service) listEvents(c *gin.Context, p *params) error {
	filter, pageSize := p.eventFilter(), p.limit(defaultTimelineSize, maxLimit)
	filter.timeline.After, filter.timeline.Expect = p.cursor(eventList), pageSize+1
	session, err := s.findSession(c, p)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return s.send(c, jsonContentType, func(b *body) error {
		b.text(`{"session_id":`)
		b.value(session.ID)
		b.text(`,"events":[`)
		var nextCursor *string
		var last store.Place
		n := 0
		for event, err := range s.events(c.Request.Context(), session, filter) {
			if err != nil || b.err != nil {
				return err
			}
			if n == pageSize {
				nextCursor = new(eventList.cursor(last))
				break
			}
			b.comma(n)
			b.bytes(event.JSON)
			last, n = event.Place, n+1
		}
		b.text(`],`)
		b.members(struct {
			NextCursor *string `json:"next_cursor"`
			TenantID   *string `json:"tenant_id"`
			Total      int64   `json:"total"`
		}{nextCursor, orNull(session.Tenant), session.EventCount})
		b.text(`}`)
		return nil
	})
}
