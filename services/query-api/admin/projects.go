package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/gin-gonic/gin"
	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/readwait"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

type projectJSON struct {
	ID              string  `json:"id"`
	Name            string  `json:"name"`
	TenantID        string  `json:"tenantId"`
	Tier            *string `json:"tier"`
	EventQuota      *int    `json:"eventQuota"`
	RetentionDays   *int    `json:"retentionDays"`
	EventsPerSecond *int    `json:"eventsPerSecond"`
	Region          *string `json:"region"`
	RegionEnforced  bool    `json:"regionEnforced"`
	CreatedAt       string  `json:"createdAt"`
	Usage           int     `json:"usage"`

	// TenantRetentionDays is nil except for the built-in project.
	TenantRetentionDays map[string]int `json:"tenantRetentionDays,omitzero"`
}

func newProjectJSON(p *settings.Project, usage int) projectJSON {
	return projectJSON{
		ID: p.ID, Name: p.Name, TenantID: p.Tenant, Tier: p.Tier,
		EventQuota: p.EventQuota, RetentionDays: p.RetentionDays, EventsPerSecond: p.EventsPerSecond,
		RegionEnforced: true, CreatedAt: eventjson.Timestamp(p.CreatedAt), Usage: usage,
	}
}

func (s routes) createProject(c *gin.Context, admin guard.Admin) error {
	request, err := readProjectRequest(c)
	if err != nil {
		return err
	}
	if request.TenantID == nil {
		return projectRules.broken("tenantId")
	}
	if err := admin.Check(*request.TenantID); err != nil {
		return err
	}
	project := settings.Project{ID: uuid.NewString(), Tenant: *request.TenantID}
	if err := request.apply(&project, s.Config.Tiers); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	project, err = s.settings.CreateProject(ctx, project)
	if err != nil {
		return api.StoreFailure(err)
	}
	s.logProject(c, "project.created", project)
	return httpapi.JSON(c, http.StatusCreated, gin.H{"project": newProjectJSON(&project, 0)})
}

func (s routes) listProjects(c *gin.Context, admin guard.Admin) error {
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	projects, err := s.settings.Projects(ctx)
	if err != nil {
		return api.StoreFailure(err)
	}
	projects = slices.DeleteFunc(projects, func(p settings.Project) bool { return !isShown(p, admin) })
	replies, err := s.withUsage(c, admin, projects...)
	if err != nil {
		return err
	}
	return httpapi.JSON(c, http.StatusOK, gin.H{"projects": replies})
}

// isShown is true of the built-in project for every admin, since any tenant's keys may be in it.
func isShown(p settings.Project, admin guard.Admin) bool {
	return p.DeletedAt == nil && (p.ID == settings.DefaultProject || admin.Administers(p.Tenant))
}

// findProject returns the one that the path names.
func (s routes) findProject(ctx context.Context, c *gin.Context, admin guard.Admin) (settings.Project, error) {
	id := httpapi.Param(c, "id")
	if !api.IsName(id) {
		return settings.Project{}, projectFailure(store.ErrNotFound)
	}
	project, err := s.settings.Project(ctx, id)
	if err == nil && !isShown(project, admin) {
		err = store.ErrNotFound
	}
	return project, projectFailure(err)
}

func projectFailure(err error) error {
	switch {
	case errors.Is(err, store.ErrNotFound):
		return httpapi.NewError(http.StatusNotFound, "Project not found")
	case errors.Is(err, settings.ErrBuiltInProject):
		return httpapi.NewError(http.StatusConflict, "The built-in project serves keys of every tenant, so it cannot be changed").
			With("hint", "A tenant can set a retention in it: give tenantId and retentionDays, and nothing else. For other limits, create a project.")
	case errors.Is(err, settings.ErrProjectHasKeys):
		return httpapi.Refusal(http.StatusConflict, "The project has live keys. Revoke them first.")
	}
	return api.StoreFailure(err)
}

func (s routes) getProject(c *gin.Context, admin guard.Admin) error {
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	project, err := s.findProject(ctx, c, admin)
	if err != nil {
		return err
	}
	return s.answerProject(c, admin, project)
}

func (s routes) updateProject(c *gin.Context, admin guard.Admin) error {
	request, err := readProjectRequest(c)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	project, err := s.findProject(ctx, c, admin)
	if err != nil {
		return err
	}
	if project.ID == settings.DefaultProject && request.isOneTenantsRetention() {
		if err := s.setTenantRetention(ctx, c, admin, project, request); err != nil {
			return err
		}
		return s.answerProject(c, admin, project)
	}
	project, err = s.settings.UpdateProject(ctx, project.ID, func(p *settings.Project) error { return request.apply(p, s.Config.Tiers) })
	if err != nil {
		return projectFailure(err)
	}
	s.logProject(c, "project.changed", project)
	if err := s.Keys.Refresh(); err != nil {
		return api.StoreFailure(err)
	}
	return s.answerProject(c, admin, project)
}

func (s routes) setTenantRetention(ctx context.Context, c *gin.Context, admin guard.Admin, builtIn settings.Project, r *projectRequest) error {
	if err := admin.Check(*r.TenantID); err != nil {
		return err
	}
	days := cmp.Or(r.RetentionDays.value, new(0))
	if err := s.settings.SetDefaultProjectRetention(ctx, *r.TenantID, *days); err != nil {
		return api.StoreFailure(err)
	}
	builtIn.Tenant, builtIn.RetentionDays = *r.TenantID, r.RetentionDays.value
	s.logProject(c, "project.changed", builtIn)
	return nil
}

// tenantRetentions returns those that the admin's tenants have in the built-in project.
func (s routes) tenantRetentions(c *gin.Context, admin guard.Admin) (map[string]int, error) {
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	days, err := s.settings.DefaultProjectRetentions(ctx)
	maps.DeleteFunc(days, func(tenant string, _ int) bool { return !admin.Administers(tenant) })
	return days, err
}

func (s routes) deleteProject(c *gin.Context, admin guard.Admin) error {
	if err := refuseFields(c); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	project, err := s.findProject(ctx, c, admin)
	if err != nil {
		return err
	}
	if err := s.settings.DeleteProject(ctx, project.ID); err != nil {
		return projectFailure(err)
	}
	s.logProject(c, "project.deleted", project)
	c.Status(http.StatusNoContent)
	return nil
}

func (s routes) logProject(c *gin.Context, action string, p settings.Project) {
	limit := func(n *int) string {
		if n == nil {
			return "no limit"
		}
		return strconv.Itoa(*n)
	}
	detail := fmt.Sprintf("%s (events: %s, a second: %s, days kept: %s)", cmp.Or(p.Name, p.ID), limit(p.EventQuota), limit(p.EventsPerSecond), limit(p.RetentionDays))
	s.LogChange(c, api.Change{Tenant: p.Tenant, Action: action, Subject: p.ID, Detail: detail})
}

func (s routes) answerProject(c *gin.Context, admin guard.Admin, project settings.Project) error {
	replies, err := s.withUsage(c, admin, project)
	if err != nil {
		return err
	}
	return httpapi.JSON(c, http.StatusOK, gin.H{"project": replies[0]})
}

// countEvents leaves out those that other admins' tenants have in the built-in project.
func (s routes) countEvents(ctx context.Context, p *settings.Project, admin guard.Admin) (total int, err error) {
	tenants := admin.Only()
	if tenants == nil || p.ID != settings.DefaultProject {
		tenants = []string{p.Senders()}
	}
	for _, tenant := range tenants {
		n, err := s.Reports.ProjectEvents(ctx, p.ID, tenant)
		if err != nil {
			return 0, err
		}
		total += n
	}
	return total, nil
}

// withUsage waits, as a read does, for what each tenant has sent. Once a wait
// has run out, it makes no more.
func (s routes) withUsage(c *gin.Context, admin guard.Admin, projects ...settings.Project) ([]projectJSON, error) {
	var lag int64
	usage := func(p *settings.Project) (n int, err error) {
		ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout+readwait.MaxWait)
		defer cancel()
		if lag == 0 {
			lag, err = s.Writes.Await(ctx, p.Tenant)
			if err != nil {
				return 0, err
			}
		}
		if p.EventQuota != nil {
			return s.quotas.Usage(p), nil
		}
		return s.countEvents(ctx, p, admin)
	}
	replies := make([]projectJSON, len(projects))
	for i := range projects {
		n, err := usage(&projects[i])
		if err != nil {
			return nil, api.StoreFailure(err)
		}
		replies[i] = newProjectJSON(&projects[i], n)
		if projects[i].ID == settings.DefaultProject {
			replies[i].TenantRetentionDays, err = s.tenantRetentions(c, admin)
			if err != nil {
				return nil, api.StoreFailure(err)
			}
		}
	}
	return replies, nil
}
