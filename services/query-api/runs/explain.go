package runs

import (
	"context"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/explain"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

func (s routes) getExplanation(c *gin.Context, p *api.Params) error {
	return s.sendOfWorkflow(c, p, s.writeExplanation)
}

func (s routes) writeExplanation(ctx context.Context, workflow store.Workflow, b *api.Body) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var explanation *explain.Explanation
	err := s.Store.EachTrace(ctx, workflow.Tenant, workflow.ID, func(t *run.Run) {
		if explanation == nil {
			explanation = explain.Of(t)
		}
		if len(t.Entries) == digest.SliceEvents {
			stop() // only the first slice is explained
		}
	})
	switch {
	case explanation == nil && err != nil:
		return err
	case explanation == nil:
		return workflowNotFound(workflow.ID)
	}
	b.Value(struct {
		TraceID  string       `json:"trace_id"`
		TenantID string       `json:"tenant_id"`
		Status   store.Status `json:"status"`
		*explain.Explanation
		Truncated bool `json:"truncated"`
	}{workflow.ID, workflow.Tenant, workflow.Status, explanation, workflow.EventCount > digest.SliceEvents})
	return nil
}
