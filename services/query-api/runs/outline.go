package runs

import (
	"errors"
	"math"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

// An outline is one preview a line, so that a reader can show the first while the rest arrive.
const outlineContentType = "application/x-ndjson"

func (s routes) getSessionOutline(c *gin.Context, p *api.Params) error {
	filter, left := readEventFilter(p), p.AnyLimit(math.MaxInt)
	session, err := s.findSession(c, p)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return s.Send(c, outlineContentType, func(b *api.Body) error {
		var previews api.Previewer
		for event, err := range s.events(c.Request.Context(), session, filter) {
			if err != nil || b.Err != nil {
				return err
			}
			b.Bytes(previews.Of(event.JSON))
			b.Text("\n")
			if left--; left == 0 {
				break
			}
		}
		return nil
	})
}

func (s routes) getWorkflowOutline(c *gin.Context, p *api.Params) error {
	limit := p.AnyLimit(math.MaxInt)
	workflow, err := s.findWorkflowSummary(c, p)
	if err != nil {
		return err
	}
	refs, err := s.Store.WholeOutline(c.Request.Context(), workflow)
	if err != nil {
		return api.StoreFailure(err)
	}
	return s.Send(c, outlineContentType, func(b *api.Body) error {
		var previews api.Previewer
		return s.Store.EachEvent(c.Request.Context(), refs[:min(limit, len(refs))], func(_ int, event []byte) error {
			b.Bytes(previews.Of(event))
			b.Text("\n")
			return b.Err
		})
	})
}

// getEvent is not under /events, which a load balancer sends to ingest.
func (s routes) getEvent(c *gin.Context, p *api.Params) error {
	id, session := p.PathID("eventId"), p.ID("session_id")
	if p.Tenant == record.AllTenants {
		p.Refuse("Add ?tenant= to say whose event it is.")
	}
	if err := s.Begin(c, p); err != nil {
		return err
	}
	event, err := s.eventJSON(c.Request.Context(), p.Tenant, session, id)
	if errors.Is(err, store.ErrNotFound) {
		return httpapi.NewError(http.StatusNotFound, "Event not found")
	} else if err != nil {
		return api.StoreFailure(err)
	}
	httpapi.RawJSON(c, http.StatusOK, event)
	return nil
}
