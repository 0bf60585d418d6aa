package runs

import (
	"context"
	"errors"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/explain"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

func (s routes) getExplanation(c *gin.Context, p *api.Params) error {
	return s.sendOfWorkflow(c, p, s.writeExplanation)
}

func (s routes) writeExplanation(ctx context.Context, workflow *summaries.Summary, b *api.Body) error {
	read, err := s.Events.Reading(ctx, workflow, nil)
	if errors.Is(err, store.ErrNotFound) {
		return workflowNotFound(workflow.TraceID)
	} else if err != nil {
		return err
	}
	b.Value(struct {
		TraceID  string     `json:"trace_id"`
		TenantID string     `json:"tenant_id"`
		Status   run.Status `json:"status"`
		*explain.Explanation
		Truncated bool `json:"truncated"`
	}{workflow.TraceID, workflow.Tenant, workflow.Reading.Status, explain.Of(read), workflow.EventCount > events.MaxRead})
	return nil
}
