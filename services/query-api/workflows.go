package queryapi

import (
	"errors"
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

type workflowJSON struct {
	TraceID      string       `json:"trace_id"`
	TenantID     string       `json:"tenant_id"`
	Source       string       `json:"source"`
	Status       store.Status `json:"status"`
	SessionCount int64        `json:"session_count"`
	EventCount   int64        `json:"event_count"`
	ErrorCount   int64        `json:"error_count"`
	StartedAt    string       `json:"started_at"`
	UpdatedAt    string       `json:"updated_at"`
}

func newWorkflowJSON(w store.Workflow) workflowJSON {
	return workflowJSON{
		TraceID: w.ID, TenantID: w.Tenant, Source: w.Source, Status: w.Status,
		SessionCount: w.SessionCount, EventCount: w.EventCount, ErrorCount: w.ErrorCount,
		StartedAt: w.StartedText, UpdatedAt: w.UpdatedText,
	}
}

func (s *Service) listWorkflows(c *gin.Context, p *params) error {
	listing, pageSize := p.listing(workflowList)
	activeSince := p.instant("active_since", store.AllTime.Since)
	workflows, upToDate, err := s.findWorkflows(c, p, listing)
	if err != nil {
		return err
	}
	// The list is in order of activity, so this ends it and leaves no holes.
	workflows = slices.DeleteFunc(workflows, func(w store.Workflow) bool { return w.Active.Time.Before(activeSince) })
	var reply struct {
		Workflows  []workflowJSON `json:"workflows"`
		NextCursor *string        `json:"next_cursor"`
		UpToDate   *bool          `json:"up_to_date,omitzero"`
	}
	reply.UpToDate = upToDate
	if len(workflows) > pageSize {
		workflows = workflows[:pageSize]
		reply.NextCursor = new(workflowList.cursor(workflows[pageSize-1].Active))
	}
	for _, workflow := range workflows {
		reply.Workflows = append(reply.Workflows, newWorkflowJSON(workflow))
	}
	return httpapi.JSON(c, http.StatusOK, reply)
}

func (s *Service) getWorkflow(c *gin.Context, p *params) error {
	workflow, members, err := s.findWorkflow(c, p)
	if err != nil {
		return err
	}
	nodes, derived, err := s.digestedTree(c.Request.Context(), workflow, members)
	if err != nil {
		return err
	}
	return s.send(c, jsonContentType, func(b *body) error {
		b.text(`{`)
		b.members(newWorkflowJSON(workflow))
		b.text(`,`)
		b.members(derived)
		b.text(`,"tree":[`)
		writeTrees(b, nodes)
		b.text(`]}`)
		return nil
	})
}

// findWorkflow is findWorkflowSummary with the workflow's sessions.
func (s *Service) findWorkflow(c *gin.Context, p *params) (workflow store.Workflow, members []store.Session, err error) {
	if workflow, err = s.findWorkflowSummary(c, p); err != nil {
		return workflow, nil, err
	}
	members, err = s.Store.Members(c.Request.Context(), workflow)
	workflow.SessionCount = int64(len(members)) // one may have joined between the two reads
	return workflow, members, storeFailure(err)
}

// findWorkflowSummary begins a read of the workflow in the path.
func (s *Service) findWorkflowSummary(c *gin.Context, p *params) (workflow store.Workflow, err error) {
	id := p.pathID("traceId")
	if err := s.begin(c, p); err != nil {
		return workflow, err
	}
	workflow, err = s.Store.Workflow(c.Request.Context(), p.tenant, id)
	if errors.Is(err, store.ErrNotFound) {
		return workflow, httpapi.NewError(http.StatusNotFound, "Workflow not found").With("trace_id", id)
	}
	return workflow, storeFailure(err)
}
