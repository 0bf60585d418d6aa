package queryapi

import (
	"context"
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

const defaultPageSize, maxPageSize = 50, 500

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
		SessionID: s.ID, TraceID: s.TraceID, Source: s.Source, ParentID: orNull(s.ParentID), Role: orNull(s.Role),
		EventCount: s.EventCount, StartedAt: s.StartedText, UpdatedAt: s.UpdatedText,
		TenantID: s.Tenant, Status: s.Status, ErrorCount: s.ErrorCount,
	}
}

// listing asks for one item more than the page holds, to learn whether it is the last.
func (p *params) listing(l list) (listing store.Listing, pageSize int) {
	pageSize = p.limit(defaultPageSize, maxPageSize)
	return store.Listing{
		Tenant:  p.tenant,
		Source:  p.checkID("source", httpapi.Query(p.c, "source")),
		Status:  oneOf(p, "status", store.Statuses),
		Started: p.window(),
		After:   p.cursor(l),
		Limit:   pageSize + 1,
	}, pageSize
}

func (s *Service) listSessions(c *gin.Context, p *params) error {
	listing, pageSize := p.listing(sessionList)
	role := oneOf(p, "role", aep.Roles)
	if err := s.begin(c, p); err != nil {
		return err
	}
	sessions, err := s.Store.Sessions(c.Request.Context(), listing, role)
	if err != nil {
		return storeFailure(err)
	}
	var reply struct {
		Sessions   []sessionJSON `json:"sessions"`
		NextCursor *string       `json:"next_cursor"`
	}
	if len(sessions) > pageSize {
		sessions = sessions[:pageSize]
		reply.NextCursor = new(sessionList.cursor(sessions[pageSize-1].Active))
	}
	for _, session := range sessions {
		reply.Sessions = append(reply.Sessions, newSessionJSON(session))
	}
	return httpapi.JSON(c, http.StatusOK, reply)
}

func (s *Service) getSession(c *gin.Context, p *params) error {
	tenant, id := p.tenant, p.pathID("sessionId")
	if err := s.begin(c, p); err != nil {
		return err
	}
	return s.sendCoalesced(c, p, func(ctx context.Context, b *body) error {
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
func (s *Service) findSession(c *gin.Context, p *params) (store.Session, error) {
	id := p.pathID("sessionId")
	if err := s.begin(c, p); err != nil {
		return store.Session{}, err
	}
	session, err := s.Store.Session(c.Request.Context(), p.tenant, id)
	if errors.Is(err, store.ErrNotFound) {
		absent := store.Session{Summary: store.Summary{ID: id}}
		if p.tenant != record.AllTenants {
			absent.Tenant = p.tenant
		}
		return absent, err
	}
	return session, storeFailure(err)
}

func sessionNotFound() *httpapi.Error {
	return httpapi.NewError(http.StatusNotFound, "Session not found")
}
