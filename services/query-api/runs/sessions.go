package runs

import (
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

type sessionJSON struct {
	SessionID  string     `json:"session_id"`
	TraceID    string     `json:"trace_id"`
	Source     string     `json:"source"`
	ParentID   *string    `json:"parent_session_id"`
	Role       *aep.Role  `json:"agent_role"`
	EventCount int64      `json:"event_count"`
	StartedAt  string     `json:"started_at"`
	UpdatedAt  string     `json:"updated_at"`
	TenantID   string     `json:"tenant_id"`
	Status     run.Status `json:"status"`
	ErrorCount int64      `json:"error_count"`
}

func newSessionJSON(s summaries.Brief) sessionJSON {
	return sessionJSON{
		SessionID: s.SessionID, TraceID: s.TraceID, Source: s.Source, ParentID: api.OrNull(s.ParentID), Role: api.OrNull(s.Role),
		EventCount: s.EventCount, StartedAt: s.StartedText, UpdatedAt: s.UpdatedText,
		TenantID: s.Tenant, Status: s.Status, ErrorCount: s.ErrorCount,
	}
}

// readListing asks for one item more than the page holds, to learn whether it is the last.
func readListing(p *api.Params, kind summaries.Kind, l api.List, sort aep.Sort) (listing summaries.Listing, pageSize int) {
	pageSize = p.PageSize()
	return summaries.Listing{Choice: p.Choice(), Kind: kind, Sort: sort, After: p.PositionCursor(l, sort), Limit: pageSize + 1}, pageSize
}

// afterActivity makes the cursors of a list that has the newest activity first.
func afterActivity(l api.List) func(summaries.Summary) string {
	return func(last summaries.Summary) string { return l.Cursor(last.Active) }
}

func (s routes) listSessions(c *gin.Context, p *api.Params) error {
	listing, pageSize := readListing(p, summaries.Session, api.SessionList, aep.SortTime)
	listing.Role = api.OneOf(p, "role", aep.Roles)
	if err := s.Begin(c, p); err != nil {
		return err
	}
	sessions, err := s.Summaries.List(c.Request.Context(), listing)
	if err != nil {
		return api.StoreFailure(err)
	}
	var reply struct {
		Sessions   []sessionJSON `json:"sessions"`
		NextCursor *string       `json:"next_cursor"`
	}
	sessions, reply.NextCursor = api.Page(sessions, pageSize, afterActivity(api.SessionList))
	for i := range sessions {
		reply.Sessions = append(reply.Sessions, newSessionJSON(sessions[i].Brief()))
	}
	return httpapi.JSON(c, http.StatusOK, reply)
}

func (s routes) getSession(c *gin.Context, p *api.Params) error {
	session, err := s.findSession(c, p)
	if err == nil {
		err = s.Events.Freshen(c.Request.Context(), session)
	}
	if errors.Is(err, store.ErrNotFound) {
		return sessionNotFound()
	} else if err != nil {
		return api.StoreFailure(err)
	}
	return httpapi.JSON(c, http.StatusOK, struct {
		sessionJSON
		Usage *usage.Report `json:"usage,omitzero"`
	}{newSessionJSON(session.Brief()), s.Prices.Report(session.Reading.Usage)})
}

func sessionRef(tenant, id string) summaries.Ref {
	return summaries.Ref{Kind: summaries.Session, Tenant: tenant, ID: id}
}

// findSession begins a read of the session in the path. With store.ErrNotFound
// it returns a session that has the id, no events, and a tenant only if one is in view.
func (s routes) findSession(c *gin.Context, p *api.Params) (*summaries.Summary, error) {
	id := p.PathID("sessionId")
	if err := s.Begin(c, p); err != nil {
		return nil, err
	}
	session, err := s.Summaries.Get(c.Request.Context(), sessionRef(p.Tenant, id))
	if errors.Is(err, store.ErrNotFound) {
		absent := &summaries.Summary{Extent: summaries.Extent{SessionID: id}}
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
