package runs

import (
	"context"
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/scores"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

type workflowJSON struct {
	TraceID      string     `json:"trace_id"`
	TenantID     string     `json:"tenant_id"`
	Source       string     `json:"source"`
	Status       run.Status `json:"status"`
	SessionCount int64      `json:"session_count"`
	EventCount   int64      `json:"event_count"`
	ErrorCount   int64      `json:"error_count"`
	StartedAt    string     `json:"started_at"`
	UpdatedAt    string     `json:"updated_at"`
}

func newWorkflowJSON(w *summaries.Summary, sessions int64) workflowJSON {
	return workflowJSON{
		TraceID: w.TraceID, TenantID: w.Tenant, Source: w.Source, Status: w.Reading.Status,
		SessionCount: sessions, EventCount: w.EventCount, ErrorCount: w.Reading.Failures,
		StartedAt: w.StartedText, UpdatedAt: w.UpdatedText,
	}
}

type workflowRowJSON struct {
	workflowJSON
	readingJSON
	Scores []aep.ScoreSum `json:"scores"`
}

func (s routes) listWorkflows(c *gin.Context, p *api.Params) error {
	listing, pageSize := readListing(p, summaries.Run, api.WorkflowList, api.OneOf(p, "sort", aep.WorkflowSorts))
	listing.ActiveSince = p.Instant("active_since", store.AllTime.Since)
	upToDate, err := s.BeginReport(c, p)
	if err != nil {
		return err
	}
	workflows, err := s.Summaries.List(c.Request.Context(), listing)
	if err != nil {
		return api.StoreFailure(err)
	}
	reply := struct {
		Workflows  []workflowRowJSON `json:"workflows"`
		NextCursor *string           `json:"next_cursor"`
		UpToDate   bool              `json:"up_to_date"`
	}{UpToDate: upToDate}
	workflows, reply.NextCursor = api.Page(workflows, pageSize, func(last summaries.Summary) string {
		return api.WorkflowList.PositionCursor(listing.Sort, listing.Position(&last))
	})
	reply.Workflows, err = s.workflowRows(c.Request.Context(), workflows)
	if err != nil {
		return api.StoreFailure(err)
	}
	return httpapi.JSON(c, http.StatusOK, reply)
}

func (s routes) workflowRows(ctx context.Context, workflows []summaries.Summary) (rows []workflowRowJSON, err error) {
	sessions, err := s.Summaries.SessionCounts(ctx, workflows...)
	if err != nil {
		return nil, err
	}
	sums, err := scores.New(s.Reads).SumOfRuns(ctx, workflows...)
	if err != nil {
		return nil, err
	}
	for i := range workflows {
		rows = append(rows, workflowRowJSON{newWorkflowJSON(&workflows[i], sessions[i]), s.newReadingJSON(&workflows[i].Reading), sums[i]})
	}
	return rows, nil
}

// workflowPageSize makes a reply of about 3 MB.
const workflowPageSize = 10_000

func (s routes) getWorkflow(c *gin.Context, p *api.Params) error {
	after := p.IDCursor(api.MemberList)
	return s.sendOfWorkflow(c, p, func(ctx context.Context, workflow *summaries.Summary, b *api.Body) error {
		page, err := s.Summaries.Members(ctx, workflow, after, workflowPageSize)
		sessions := []int64{int64(len(page.Sessions))}
		if err == nil && (after != "" || page.Next != "") {
			sessions, err = s.Summaries.SessionCounts(ctx, *workflow)
		}
		if err != nil {
			return err
		}
		agents, err := s.readAgents(ctx, workflow, after, page)
		if err == nil {
			err = memory.MeterOf(ctx).Charge((len(page.Sessions) + len(agents)) * treeNodeBytes)
		}
		if err != nil {
			return err
		}
		resumedBy, err := s.resumedBy(ctx, workflow)
		if err != nil {
			return err
		}
		var nextCursor *string
		if page.Next != "" {
			nextCursor = new(api.MemberList.Encode([]byte(page.Next)))
		}
		b.Text(`{`)
		b.Members(newWorkflowJSON(workflow, sessions[0]))
		if after == "" {
			sums, err := scores.New(s.Reads).SumOfRuns(ctx, *workflow)
			if err != nil {
				return err
			}
			b.Text(`,`)
			b.Members(s.newReadingJSON(&workflow.Reading))
			b.Text(`,"scores":`)
			b.Value(sums[0])
		}
		if resumedBy != nil {
			b.Text(`,"resumed_by":`)
			b.Value(resumedBy)
		}
		b.Text(`,"next_cursor":`)
		b.Value(nextCursor)
		b.Text(`,"tree":[`)
		writeTrees(b, s.agentTree(workflow, page, agents))
		b.Text(`]}`)
		return nil
	})
}

// sendOfWorkflow is sendCoalesced for a read of the workflow in the path.
func (s routes) sendOfWorkflow(c *gin.Context, p *api.Params, write func(context.Context, *summaries.Summary, *api.Body) error) error {
	tenant, id := p.Tenant, p.PathID("traceId")
	if err := s.Begin(c, p); err != nil {
		return err
	}
	return s.SendCoalesced(c, p, func(ctx context.Context, b *api.Body) error {
		workflow, err := s.workflowSummary(ctx, tenant, id)
		if err == nil {
			err = s.Events.Freshen(ctx, workflow)
		}
		if errors.Is(err, store.ErrNotFound) {
			return workflowNotFound(id)
		} else if err != nil {
			return err
		}
		return write(ctx, workflow, b)
	})
}

// findWorkflow begins a read of the workflow in the path.
func (s routes) findWorkflow(c *gin.Context, p *api.Params) (*summaries.Summary, error) {
	id := p.PathID("traceId")
	if err := s.Begin(c, p); err != nil {
		return nil, err
	}
	return s.workflowSummary(c.Request.Context(), p.Tenant, id)
}

func (s routes) workflowSummary(ctx context.Context, tenant, id string) (*summaries.Summary, error) {
	workflow, err := s.Summaries.Get(ctx, summaries.Ref{Kind: summaries.Run, Tenant: tenant, ID: id})
	if errors.Is(err, store.ErrNotFound) {
		return nil, workflowNotFound(id)
	}
	return workflow, api.StoreFailure(err)
}

func workflowNotFound(id string) error {
	return httpapi.NewError(http.StatusNotFound, "Workflow not found").With("trace_id", id)
}
