package queryapi

import (
	"errors"
	"math"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// An outline is one preview a line, so that a reader can show the first while the rest arrive.
const outlineContentType = "application/x-ndjson"

func (s *Service) getSessionOutline(c *gin.Context, p *params) error {
	filter, left := p.eventFilter(), p.anyLimit(math.MaxInt)
	session, err := s.findSession(c, p)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return s.send(c, outlineContentType, func(b *body) error {
		var previews previewer
		for event, err := range s.events(c.Request.Context(), session, filter) {
			if err != nil || b.err != nil {
				return err
			}
			b.bytes(previews.of(event.JSON))
			b.text("\n")
			if left--; left == 0 {
				break
			}
		}
		return nil
	})
}

func (s *Service) getWorkflowOutline(c *gin.Context, p *params) error {
	limit := p.anyLimit(math.MaxInt)
	workflow, err := s.findWorkflowSummary(c, p)
	if err != nil {
		return err
	}
	refs, err := s.Store.WholeOutline(c.Request.Context(), workflow)
	if err != nil {
		return storeFailure(err)
	}
	return s.send(c, outlineContentType, func(b *body) error {
		var previews previewer
		return s.Store.EachEvent(c.Request.Context(), refs[:min(limit, len(refs))], func(_ int, event []byte) error {
			b.bytes(previews.of(event))
			b.text("\n")
			return b.err
		})
	})
}

// getEvent is not under /events, which a load balancer sends to ingest.
func (s *Service) getEvent(c *gin.Context, p *params) error {
	id := p.pathID("eventId")
	if p.tenant == record.AllTenants {
		p.refuse("Add ?tenant= to say whose event it is.")
	}
	if err := s.begin(c, p); err != nil {
		return err
	}
	event, err := s.Store.EventJSON(c.Request.Context(), p.tenant, id)
	if errors.Is(err, store.ErrNotFound) {
		return httpapi.NewError(http.StatusNotFound, "Event not found")
	} else if err != nil {
		return storeFailure(err)
	}
	httpapi.RawJSON(c, http.StatusOK, event)
	return nil
}
