package admin

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

var (
	failureRules   = fieldRules{"state": "is required, and must be resolved, ignored or open"}
	failureActions = map[aep.FailureState]string{aep.FailureResolved: "failure.resolved", aep.FailureIgnored: "failure.ignored", aep.FailureOpen: "failure.reopened"}
)

func (s routes) markFailure(c *gin.Context, editor guard.Editor) error {
	var request struct {
		State aep.FailureState `json:"state"`
	}
	if err := failureRules.read(c, &request, `{"state":"resolved"}`); err != nil {
		return err
	}
	action := failureActions[request.State]
	if action == "" {
		return failureRules.broken("state")
	}
	// What was acknowledged before the mark must not look as if it came back.
	if err := s.Begin(c, &api.Params{Context: c, Tenant: editor.Tenant}); err != nil {
		return err
	}
	group, err := s.Failures().Mark(c.Request.Context(), editor.Tenant, httpapi.Param(c, "id"), request.State, editor.Author.Name)
	if err != nil {
		return api.NoFailureGroup(err)
	}
	s.LogChange(c, api.Change{Tenant: editor.Tenant, Action: action, Subject: group.ID})
	return httpapi.JSON(c, http.StatusOK, group)
}
