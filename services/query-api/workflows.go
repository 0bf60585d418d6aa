package queryapi

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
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

// workflowPageSize makes a reply of about 3 MB.
const workflowPageSize = 10_000

func (s *Service) getWorkflow(c *gin.Context, p *params) error {
	after := p.idCursor(memberList)
	return s.sendOfWorkflow(c, p, func(ctx context.Context, workflow store.Workflow, b *body) error {
		page, err := s.Store.MembersAfter(ctx, workflow, after, workflowPageSize)
		if err != nil {
			return err
		}
		if after == "" && page.Next == "" {
			workflow.SessionCount = int64(len(page.Sessions)) // one may have joined between the two reads
		}
		var d *digest.Digest
		if after == "" {
			d, err = s.Store.Digest(ctx, workflow.Tenant, workflow.ID)
		} else {
			d, err = s.Store.DigestOfMembers(ctx, workflow, page.Sessions)
		}
		if err == nil {
			err = memory.MeterOf(ctx).Charge((len(page.Sessions) + len(d.Agents)) * treeNodeBytes)
		}
		if err != nil {
			return err
		}
		var nextCursor *string
		if page.Next != "" {
			nextCursor = new(memberList.seal([]byte(page.Next)))
		}
		b.text(`{`)
		b.members(newWorkflowJSON(workflow))
		if after == "" {
			b.text(`,`)
			b.members(workflowUsageJSON{len(d.Agents), orNull(d.Conversation), s.Prices.Report(d.Usage())})
		}
		b.text(`,"next_cursor":`)
		b.value(nextCursor)
		b.text(`,"tree":[`)
		writeTrees(b, s.digestedTree(workflow, page, d))
		b.text(`]}`)
		return nil
	})
}

// sendOfWorkflow is sendCoalesced for a read of the workflow in the path.
func (s *Service) sendOfWorkflow(c *gin.Context, p *params, write func(context.Context, store.Workflow, *body) error) error {
	tenant, id := p.tenant, p.pathID("traceId")
	if err := s.begin(c, p); err != nil {
		return err
	}
	return s.sendCoalesced(c, p, func(ctx context.Context, b *body) error {
		workflow, err := s.workflowSummary(ctx, tenant, id)
		if err != nil {
			return err
		}
		return write(ctx, workflow, b)
	})
}

// findWorkflowSummary begins a read of the workflow in the path.
func (s *Service) findWorkflowSummary(c *gin.Context, p *params) (workflow store.Workflow, err error) {
	id := p.pathID("traceId")
	if err := s.begin(c, p); err != nil {
		return workflow, err
	}
	return s.workflowSummary(c.Request.Context(), p.tenant, id)
}

func (s *Service) workflowSummary(ctx context.Context, tenant, id string) (store.Workflow, error) {
	workflow, err := s.Store.Workflow(ctx, tenant, id)
	if errors.Is(err, store.ErrNotFound) {
		return workflow, workflowNotFound(id)
	}
	return workflow, storeFailure(err)
}

func workflowNotFound(id string) error {
	return httpapi.NewError(http.StatusNotFound, "Workflow not found").With("trace_id", id)
}
