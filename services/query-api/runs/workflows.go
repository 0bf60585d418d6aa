package runs

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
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

func (s routes) listWorkflows(c *gin.Context, p *api.Params) error {
	listing, pageSize := readListing(p, api.WorkflowList)
	activeSince := p.Instant("active_since", store.AllTime.Since)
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
		reply.NextCursor = new(api.WorkflowList.Cursor(workflows[pageSize-1].Active))
	}
	for _, workflow := range workflows {
		reply.Workflows = append(reply.Workflows, newWorkflowJSON(workflow))
	}
	return httpapi.JSON(c, http.StatusOK, reply)
}

// workflowPageSize makes a reply of about 3 MB.
const workflowPageSize = 10_000

func (s routes) getWorkflow(c *gin.Context, p *api.Params) error {
	after := p.IDCursor(api.MemberList)
	return s.sendOfWorkflow(c, p, func(ctx context.Context, workflow store.Workflow, b *api.Body) error {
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
			nextCursor = new(api.MemberList.Encode([]byte(page.Next)))
		}
		b.Text(`{`)
		b.Members(newWorkflowJSON(workflow))
		if after == "" {
			b.Text(`,`)
			var summary run.Summary
			if workflow.EventCount <= digest.SliceEvents {
				if err := s.Store.EachTrace(ctx, workflow.Tenant, workflow.ID, func(r *run.Run) { summary = r.Summary() }); err != nil {
					return err
				}
			}
			summary.Conversation, summary.Agents, summary.Usage = d.Conversation, int64(len(d.Agents)), d.Usage()
			b.Members(s.newReadingJSON(&summary))
		}
		b.Text(`,"next_cursor":`)
		b.Value(nextCursor)
		b.Text(`,"tree":[`)
		writeTrees(b, s.digestedTree(workflow, page, d))
		b.Text(`]}`)
		return nil
	})
}

// sendOfWorkflow is sendCoalesced for a read of the workflow in the path.
func (s routes) sendOfWorkflow(c *gin.Context, p *api.Params, write func(context.Context, store.Workflow, *api.Body) error) error {
	tenant, id := p.Tenant, p.PathID("traceId")
	if err := s.Begin(c, p); err != nil {
		return err
	}
	return s.SendCoalesced(c, p, func(ctx context.Context, b *api.Body) error {
		workflow, err := s.workflowSummary(ctx, tenant, id)
		if err != nil {
			return err
		}
		return write(ctx, workflow, b)
	})
}

// findWorkflowSummary begins a read of the workflow in the path.
func (s routes) findWorkflowSummary(c *gin.Context, p *api.Params) (workflow store.Workflow, err error) {
	id := p.PathID("traceId")
	if err := s.Begin(c, p); err != nil {
		return workflow, err
	}
	return s.workflowSummary(c.Request.Context(), p.Tenant, id)
}

func (s routes) workflowSummary(ctx context.Context, tenant, id string) (store.Workflow, error) {
	workflow, err := s.Store.Workflow(ctx, tenant, id)
	if errors.Is(err, store.ErrNotFound) {
		return workflow, workflowNotFound(id)
	}
	return workflow, api.StoreFailure(err)
}

func workflowNotFound(id string) error {
	return httpapi.NewError(http.StatusNotFound, "Workflow not found").With("trace_id", id)
}

// findWorkflows begins a read of a page of workflows. upToDate is nil unless digests choose them.
func (s routes) findWorkflows(c *gin.Context, p *api.Params, l store.Listing) (workflows []store.Workflow, upToDate *bool, err error) {
	conversation, logic, deployment := p.ID("conversation_id"), p.ID("logic_id"), p.ID("deployment_id")
	tags := readActivityTags(p)
	if conversation != "" {
		tags = append(tags, digest.ConversationTag(conversation))
	}
	if logic != "" {
		tags = append(tags, digest.WorkloadTag(logic, deployment))
	}
	switch {
	case len(tags) > 1:
		p.Refuse("Give only one of conversation_id, logic_id, %s.", strings.Join(digest.ActivityTags, ", "))
	case deployment != "" && logic == "":
		p.Refuse("deployment_id needs logic_id.")
	case len(tags) == 0:
		if err := s.Begin(c, p); err != nil {
			return nil, nil, err
		}
		workflows, err = s.Store.Workflows(c.Request.Context(), l)
		return workflows, nil, api.StoreFailure(err)
	}
	current, err := s.BeginDigested(c, p)
	if err != nil {
		return nil, nil, err
	}
	workflows, err = s.Store.TaggedWorkflows(c.Request.Context(), l, tags[0])
	return workflows, &current, api.StoreFailure(err)
}

// readActivityTags returns the filters by which the groups of analytics lead to their workflows.
func readActivityTags(p *api.Params) (tags []digest.Tag) {
	api.OneOf(p, digest.TagBlocked, []string{"true"})
	for _, name := range digest.ActivityTags {
		if value := p.ID(name); value != "" {
			tags = append(tags, digest.Tag{Name: name, Value: value})
		}
	}
	return tags
}
