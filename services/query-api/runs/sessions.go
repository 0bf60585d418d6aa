package runs

import (
	"context"
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

const defaultPageSize = 50

type sessionJSON struct {
	SessionID  string       `json:"session_id"`
	TraceID    string       `json:"trace_id"`
	Source     string       `json:"source"`
	ParentID   *string      `json:"parent_session_id"`
	Role       *aep.Role    `json:"agent_role"`
	EventCount int64        `json:"event_count"`
	StartedAt  string       `json:"started_at"`
	UpdatedAt  string       `json:"updated_at"`
	TenantID   string       `json:"tenant_id"`
	Status     store.Status `json:"status"`
	ErrorCount int64        `json:"error_count"`
}

func newSessionJSON(s store.Session) sessionJSON {
	return sessionJSON{
		SessionID: s.ID, TraceID: s.TraceID, Source: s.Source, ParentID: api.OrNull(s.ParentID), Role: api.OrNull(s.Role),
		EventCount: s.EventCount, StartedAt: s.StartedText, UpdatedAt: s.UpdatedText,
		TenantID: s.Tenant, Status: s.Status, ErrorCount: s.ErrorCount,
	}
}

// readListing asks for one item more than the page holds, to learn whether it is the last.
func readListing(p *api.Params, l api.List) (listing store.Listing, pageSize int) {
	pageSize = p.Limit(defaultPageSize, api.MaxPageSize)
	return store.Listing{
		Tenant:  p.Tenant,
		Source:  p.CheckID("source", httpapi.Query(p.Context, "source")),
		Status:  api.OneOf(p, "status", store.Statuses),
		Started: p.Window(),
		After:   p.Cursor(l),
		Limit:   pageSize + 1,
	}, pageSize
}

func (s routes) listSessions(c *gin.Context, p *api.Params) error {
	listing, pageSize := readListing(p, api.SessionList)
	role := api.OneOf(p, "role", aep.Roles)
	if err := s.Begin(c, p); err != nil {
		return err
	}
	sessions, err := s.Store.Sessions(c.Request.Context(), listing, role)
	if err != nil {
		return api.StoreFailure(err)
	}
	var reply struct {
		Sessions   []sessionJSON `json:"sessions"`
		NextCursor *string       `json:"next_cursor"`
	}
	if len(sessions) > pageSize {
		sessions = sessions[:pageSize]
		reply.NextCursor = new(api.SessionList.Cursor(sessions[pageSize-1].Active))
	}
	for _, session := range sessions {
		reply.Sessions = append(reply.Sessions, newSessionJSON(session))
	}
	return httpapi.JSON(c, http.StatusOK, reply)
}

func (s routes) getSession(c *gin.Context, p *api.Params) error {
	tenant, id := p.Tenant, p.PathID("sessionId")
	if err := s.Begin(c, p); err != nil {
		return err
	}
	return s.SendCoalesced(c, p, func(ctx context.Context, b *api.Body) error {
		session, err := s.Store.Session(ctx, tenant, id)
		if errors.Is(err, store.ErrNotFound) {
			return sessionNotFound()
		} else if err != nil {
			return err
		}
		return s.writeSession(ctx, session, b)
	})
}

// findSession begins a read of the session in the path. With store.ErrNotFound
// it returns a session that has the id, no events, and a tenant only if one is in view.
func (s routes) findSession(c *gin.Context, p *api.Params) (store.Session, error) {
	id := p.PathID("sessionId")
	if err := s.Begin(c, p); err != nil {
		return store.Session{}, err
	}
	session, err := s.Store.Session(c.Request.Context(), p.Tenant, id)
	if errors.Is(err, store.ErrNotFound) {
		absent := store.Session{Summary: store.Summary{ID: id}}
		if p.Tenant != record.AllTenants {
			absent.Tenant = p.Tenant
		}
		return absent, err
	}
	return session, api.StoreFailure(err)
}

func sessionNotFound() *httpapi.Error {
	return httpapi.NewError(http.StatusNotFound, "Session not found")
}

func (s routes) writeSession(ctx context.Context, session store.Session, b *api.Body) error {
	tally, err := s.Store.SessionUsage(ctx, session.Tenant, session.ID)
	if err != nil {
		return err
	}
	b.Value(struct {
		sessionJSON
		Usage *usage.Report `json:"usage,omitzero"`
	}{newSessionJSON(session), s.Prices.Report(tally)})
	return nil
}
