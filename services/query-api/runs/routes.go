// Package runs serves sessions, workflows and their events.
package runs

import (
	"net/http"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

type routes struct{ *api.Server }

// Register adds the routes.
func Register(r *httpapi.Router, server *api.Server) {
	s := routes{server}
	s.registerSteps(r)
	r.HandleVersioned(http.MethodGet, "/conversations", s.Read(s.listConversations))
	r.HandleVersioned(http.MethodGet, "/conversations/:conversationId", s.Read(s.getConversation))
	r.HandleVersioned(http.MethodGet, "/export", s.Read(s.exportTenant))
	r.HandleVersioned(http.MethodGet, "/regression-set", s.Read(s.getRegressionSet))
	r.HandleVersioned(http.MethodGet, "/search", s.Read(s.search))
	r.HandleVersioned(http.MethodGet, "/sessions", s.Read(s.listSessions))
	r.HandleVersioned(http.MethodGet, "/sessions/:sessionId", s.Read(s.getSession))
	r.HandleVersioned(http.MethodGet, "/sessions/:sessionId/audit-bundle", s.Read(s.getSessionBundle))
	r.HandleVersioned(http.MethodGet, "/sessions/:sessionId/events", s.Read(s.listEvents))
	r.HandleVersioned(http.MethodGet, "/sessions/:sessionId/export", s.Read(s.exportEvents))
	r.HandleVersioned(http.MethodGet, "/sessions/:sessionId/outline", s.Read(s.getSessionOutline))
	r.HandleVersioned(http.MethodGet, "/sessions/:sessionId/tree", s.Read(s.getTree))
	r.HandleVersioned(http.MethodGet, "/stored-events/:eventId", s.Read(s.getEvent))
	r.HandleVersioned(http.MethodGet, "/users", s.Read(s.listUsers))
	r.HandleVersioned(http.MethodGet, "/workflows", s.Read(s.listWorkflows))
	r.HandleVersioned(http.MethodGet, "/workflows/:traceId", s.Read(s.getWorkflow))
	r.HandleVersioned(http.MethodGet, "/workflows/:traceId/audit-bundle", s.Read(s.getWorkflowBundle))
	r.HandleVersioned(http.MethodGet, "/workflows/:traceId/calls/:eventId", s.Read(s.getCall))
	r.HandleVersioned(http.MethodGet, "/workflows/:traceId/diff", s.Read(s.getDiff))
	r.HandleVersioned(http.MethodGet, "/workflows/:traceId/explain", s.Read(s.getExplanation))
	r.HandleVersioned(http.MethodGet, "/workflows/:traceId/graph", s.Read(s.getGraph))
	r.HandleVersioned(http.MethodGet, "/workflows/:traceId/lanes", s.Read(s.getLanes))
	r.HandleVersioned(http.MethodGet, "/workflows/:traceId/outline", s.Read(s.getWorkflowOutline))
}
