package runs

import (
	"context"
	"errors"
	"iter"
	"math"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

// An outline is one preview a line, so that a reader can show the first while the rest arrive.
const outlineContentType = "application/x-ndjson"

func (s routes) getSessionOutline(c *gin.Context, p *api.Params) error {
	filter, limit := readEventFilter(p), p.AnyLimit(math.MaxInt)
	session, err := s.findSession(c, p)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return s.sendOutline(c, s.filtered(c.Request.Context(), session, filter), limit)
}

func (s routes) getWorkflowOutline(c *gin.Context, p *api.Params) error {
	limit := p.AnyLimit(math.MaxInt)
	workflow, err := s.findWorkflow(c, p)
	if err != nil {
		return err
	}
	return s.sendOutline(c, s.Events.Timeline(c.Request.Context(), workflow, nil), limit)
}

func (s routes) sendOutline(c *gin.Context, timeline iter.Seq2[*block.Event, error], limit int) error {
	return s.Send(c, outlineContentType, func(b *api.Body) error {
		var previews api.Previewer
		n := 0
		for event, err := range timeline {
			if err != nil || b.Err != nil {
				return err
			}
			b.Bytes(previews.Of(event.JSON))
			b.Text("\n")
			n++
			if n == limit {
				break
			}
		}
		return nil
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

// eventJSON returns an event as it was sent, or store.ErrNotFound. session is "" if it is not known.
func (s routes) eventJSON(ctx context.Context, tenant, session, id string) ([]byte, error) {
	if session == "" {
		return s.Events.WithID(ctx, tenant, id)
	}
	found, err := s.Events.WithIDs(ctx, sessionRef(tenant, session), id)
	if err == nil && found[id] == nil {
		err = store.ErrNotFound
	}
	return found[id], err
}
