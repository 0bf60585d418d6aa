// Package admin serves what operators and tenants manage: keys, projects, redaction
// rules, members, erasures, dead letters, webhooks and alerts, and the log of who changed them.
package admin

import (
	"net/http"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/quota"
	"github.com/aep-pipeline/aep-pipeline/pkg/retention"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/outbox"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

type routes struct {
	*api.Server
	settings *settings.Store
	outbox   *outbox.Outbox
	quotas   *quota.Meter
	eraser   *retention.Eraser
}

// Register adds the routes.
func Register(r *httpapi.Router, server *api.Server, eraser *retention.Eraser) {
	s := routes{server, settings.New(server.Store), outbox.New(server.Store), quota.New(server.Redis, server.Store), eraser}
	r.Handle(http.MethodGet, "/admin/dead-letters", s.Admin(s.listDeadLetters))
	r.Handle(http.MethodPost, "/admin/dead-letters/replay", s.Admin(s.replayDeadLetters))
	r.Handle(http.MethodPost, "/admin/keys", s.Manage(s.createKey))
	r.Handle(http.MethodGet, "/admin/keys", s.Manage(s.listKeys))
	r.Handle(http.MethodDelete, "/admin/keys/:id", s.Manage(s.revokeKey))
	r.Handle(http.MethodPost, "/admin/projects", s.Manage(s.createProject))
	r.Handle(http.MethodGet, "/admin/projects", s.Manage(s.listProjects))
	r.Handle(http.MethodGet, "/admin/projects/:id", s.Manage(s.getProject))
	r.Handle(http.MethodPatch, "/admin/projects/:id", s.Manage(s.updateProject))
	r.Handle(http.MethodDelete, "/admin/projects/:id", s.Manage(s.deleteProject))
	r.Handle(http.MethodGet, "/admin/members", s.Manage(s.listMembers))
	r.Handle(http.MethodPost, "/admin/members", s.Manage(s.setMember))
	r.Handle(http.MethodDelete, "/admin/members/:id", s.Manage(s.removeMember))
	r.Handle(http.MethodGet, "/admin/changes", s.Manage(s.listChanges))
	r.Handle(http.MethodPost, "/admin/erasures", s.Manage(s.createErasure))
	r.Handle(http.MethodGet, "/admin/erasures/:id", s.Manage(s.getErasure))
	r.HandleVersioned(http.MethodPatch, "/failures/:id", s.Edit(s.markFailure))
	s.registerRedaction(r)
	s.registerWebhooks(r)
	s.registerAlerts(r)
}
