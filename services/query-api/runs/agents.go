package runs

import (
	"context"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/tree"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

type agentJSON struct {
	Name string `json:"name"`
	// SessionID is the stored session that has the agent's events.
	SessionID string `json:"session_id"`
}

// digestedTree gives a page of a workflow's sessions their usage, and hangs their agents below them.
func (s routes) digestedTree(w store.Workflow, page store.MemberPage, d *digest.Digest) []treeNode {
	members := page.Sessions
	nodes := sessionNodes(members, true)
	sessions, agents := make(map[string]int, len(members)), make(map[string]int, len(d.Agents))
	for i, member := range members {
		sessions[member.ID] = i
		nodes[i].Orphan = nodes[i].Orphan && !page.Elsewhere[member.ParentID]
		if session := d.Sessions[member.ID]; session != nil {
			nodes[i].Usage, nodes[i].OrphanSpans = s.Prices.Report(session.Usage), session.Orphans
		}
	}
	onPage := slices.DeleteFunc(slices.Clone(d.Agents), func(a digest.Agent) bool { return page.Next != "" && a.Session > page.Next })
	for i, agent := range onPage {
		agents[agent.ID] = len(members) + i
	}
	for _, agent := range onPage {
		node := s.agentNode(w, agent)
		if place, ok := agents[agent.Parent]; ok {
			node.parent, node.Session.ParentID, node.Session.Role = place, &agent.Parent, new(aep.Subagent)
		} else if place, ok := sessions[agent.Session]; ok {
			node.parent = place
		}
		nodes = append(nodes, node)
	}
	return nodes
}

// agentNode shows an agent as a session, so that clients which know only those can draw it.
func (s routes) agentNode(w store.Workflow, a digest.Agent) treeNode {
	status := store.Completed
	if a.Failed {
		status = store.Failed
	}
	timeText := func(us int64) string { return time.UnixMicro(us).UTC().Format(time.RFC3339Nano) }
	return treeNode{
		parent: tree.None, Agent: &agentJSON{a.Name, a.Session}, Orphan: a.Orphan, Cycle: a.Cycle, Usage: s.Prices.Report(a.Usage),
		Session: sessionJSON{
			SessionID: a.ID, TraceID: w.ID, Source: "agent://" + a.Name, ParentID: &a.Session, TenantID: w.Tenant,
			EventCount: a.Events, ErrorCount: a.Errors, Status: status, StartedAt: timeText(a.Start), UpdatedAt: timeText(a.End),
		},
	}
}

// getLanes says which events are each agent's. Any other event is its session's.
func (s routes) getLanes(c *gin.Context, p *api.Params) error {
	return s.sendOfWorkflow(c, p, func(ctx context.Context, workflow store.Workflow, b *api.Body) error {
		b.Text(`{"trace_id":`)
		b.Value(workflow.ID)
		b.Text(`,"lanes":[`)
		n := 0
		err := s.Store.EachTrace(ctx, workflow.Tenant, workflow.ID, func(t *run.Run) {
			events := map[int][]string{}
			for i := range t.Entries {
				if agent := t.Entries[i].Agent; agent != run.None {
					events[agent] = append(events[agent], t.Entries[i].Event.ID)
				}
			}
			for i := range t.Entries {
				if t.Entries[i].Agent != i {
					continue
				}
				b.Comma(n)
				b.Value(struct {
					AgentID  string   `json:"agent_id"`
					Name     string   `json:"name"`
					EventIDs []string `json:"event_ids"`
				}{t.Entries[i].Event.ID, t.AgentName(i), events[i]})
				n++
			}
		})
		b.Text(`]}`)
		return err
	})
}
