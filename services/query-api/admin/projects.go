package admin

import (
	"context"
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/google/uuid"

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
}

func newProjectJSON(p *settings.Project, usage int) projectJSON {
	return projectJSON{
		ID: p.ID, Name: p.Name, TenantID: p.Tenant, Tier: p.Tier,
		EventQuota: p.EventQuota, RetentionDays: p.RetentionDays, EventsPerSecond: p.EventsPerSecond,
		RegionEnforced: true, CreatedAt: eventjson.Timestamp(p.CreatedAt), Usage: usage,
	}
}

func (s routes) createProject(c *gin.Context) error {
	request, err := readProjectRequest(c)
	if err != nil {
		return err
	}
	if request.TenantID == "" {
		return projectRules.broken("tenantId")
	}
	project := settings.Project{ID: uuid.NewString(), Tenant: request.TenantID}
	if err := request.apply(&project, s.Config.Tiers); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	project, err = s.settings.CreateProject(ctx, project)
	if err != nil {
		return api.StoreFailure(err)
	}
	s.Log.Info("project created", "project", project.ID, "tenant", project.Tenant)
	return httpapi.JSON(c, http.StatusCreated, gin.H{"project": newProjectJSON(&project, 0)})
}

func (s routes) listProjects(c *gin.Context) error {
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	projects, err := s.settings.Projects(ctx)
	if err != nil {
		return api.StoreFailure(err)
	}
	replies, err := s.withUsage(c, projects...)
	if err != nil {
		return err
	}
	return httpapi.JSON(c, http.StatusOK, gin.H{"projects": replies})
}

func (s routes) getProject(c *gin.Context) error {
	return s.answerProject(c, s.settings.Project)
}

func (s routes) updateProject(c *gin.Context) error {
	request, err := readProjectRequest(c)
	if err != nil {
		return err
	}
	return s.answerProject(c, func(ctx context.Context, id string) (settings.Project, error) {
		project, err := s.settings.UpdateProject(ctx, id, func(p *settings.Project) error { return request.apply(p, s.Config.Tiers) })
		if err != nil {
			return project, err
		}
		s.Log.Info("project changed", "project", id, "tenant", project.Tenant)
		return project, s.Keys.Refresh()
	})
}

// answerProject replies with the project that fetch returns for the id in the path.
func (s routes) answerProject(c *gin.Context, fetch func(context.Context, string) (settings.Project, error)) error {
	notFound := httpapi.NewError(http.StatusNotFound, "Project not found")
	id := httpapi.Param(c, "id")
	if !api.IsName(id) {
		return notFound
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	project, err := fetch(ctx, id)
	switch _, refused := errors.AsType[*httpapi.Error](err); {
	case refused:
		return err
	case errors.Is(err, store.ErrNotFound):
		return notFound
	case errors.Is(err, settings.ErrBuiltInProject):
		return httpapi.NewError(http.StatusConflict, "The built-in project serves keys of every tenant, so it cannot be changed").
			With("hint", "Create a project, and keys that name it. For the key that aep dev prints, set AEP_DEV_RETENTION_DAYS.")
	case err != nil:
		return api.StoreFailure(err)
	}
	replies, err := s.withUsage(c, project)
	if err != nil {
		return err
	}
	return httpapi.JSON(c, http.StatusOK, gin.H{"project": replies[0]})
}

// withUsage waits, as a read does, for what each tenant has sent. Once a wait
// has run out, it makes no more.
func (s routes) withUsage(c *gin.Context, projects ...settings.Project) ([]projectJSON, error) {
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
		return s.Reports.ProjectEvents(ctx, p.ID, p.Senders())
	}
	replies := make([]projectJSON, len(projects))
	for i := range projects {
		n, err := usage(&projects[i])
		if err != nil {
			return nil, api.StoreFailure(err)
		}
		replies[i] = newProjectJSON(&projects[i], n)
	}
	return replies, nil
}
