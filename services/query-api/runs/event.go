package runs

import (
	"context"
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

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
