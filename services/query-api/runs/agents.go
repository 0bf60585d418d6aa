package runs

import (
	"context"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/steps"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

type agentJSON struct {
	Name string `json:"name"`
	// SessionID is the stored session that has the agent's events.
	SessionID string `json:"session_id"`
}

// maxTreeAgents bounds a reply. What later agents use is put down to their session.
const maxTreeAgents = 10_000

// readAgents returns the agents, sessions included, of the page of a workflow that comes after a session.
func (s routes) readAgents(ctx context.Context, workflow *summaries.Summary, after string, page summaries.MemberPage) (agents []steps.Agent, err error) {
	// So long a run is not read only to count its orphan spans.
	if workflow.EventCount > events.MaxRead && workflow.Reading.Agents == 0 && len(workflow.Reading.Usage) == 0 {
		return nil, nil
	}
	defer memory.MeterOf(ctx).Mark()()
	onPage := func(e *block.Event) bool { return e.Session > after && (page.Next == "" || e.Session <= page.Next) }
	for read, err := range s.Events.Readings(ctx, workflow, onPage) {
		if err != nil {
			return nil, err
		}
		agents = append(agents, steps.Agents(read, s.Prices, silence(workflow, read))...)
	}
	return agents, nil
}

// agentTree gives a page of a workflow's sessions their usage, and hangs their agents below them.
func (s routes) agentTree(workflow *summaries.Summary, page summaries.MemberPage, agents []steps.Agent) []treeNode {
	nodes := sessionNodes(page.Sessions, true)
	sessions, spans := make(map[string]int, len(nodes)), map[string]int{}
	for i, member := range page.Sessions {
		sessions[member.SessionID] = i
		nodes[i].Orphan = nodes[i].Orphan && !page.Elsewhere[member.ParentID]
	}
	tallies := make([]usage.Tally, len(nodes))
	for _, agent := range agents {
		session, listed := sessions[agent.SessionID]
		switch {
		case !listed: // it joined between the two reads
		case agent.ID == agent.SessionID || len(spans) == maxTreeAgents:
			tallies[session].Add(agent.Tally...)
			nodes[session].OrphanSpans += agent.OrphanSpans
		default:
			node := s.agentNode(workflow, agent)
			node.parent = session
			if above, ok := spans[agent.Parent]; ok {
				node.parent, node.Session.ParentID, node.Session.Role = above, &agent.Parent, new(aep.Subagent)
			}
			spans[agent.ID] = len(nodes)
			nodes = append(nodes, node)
		}
	}
	for i, tally := range tallies {
		nodes[i].Usage = s.Prices.Report(tally)
	}
	return nodes
}

// agentNode shows an agent as a session, so that clients which know only those can draw it.
func (s routes) agentNode(workflow *summaries.Summary, a steps.Agent) treeNode {
	timeText := func(us int64) string { return time.UnixMicro(us).UTC().Format(time.RFC3339Nano) }
	return treeNode{
		Agent: &agentJSON{a.Name, a.SessionID}, Orphan: a.Orphan, Cycle: a.Cycle, Usage: s.Prices.Report(a.Tally),
		Session: sessionJSON{
			SessionID: a.ID, TraceID: workflow.TraceID, Source: "agent://" + a.Name, ParentID: &a.SessionID, TenantID: workflow.Tenant,
			EventCount: int64(a.EventCount), ErrorCount: int64(a.FailureCount), Status: a.Status, StartedAt: timeText(a.From), UpdatedAt: timeText(a.To),
		},
	}
}

// getLanes says which events are each agent's. Any other event is its session's.
func (s routes) getLanes(c *gin.Context, p *api.Params) error {
	return s.sendOfWorkflow(c, p, func(ctx context.Context, workflow *summaries.Summary, b *api.Body) error {
		b.Text(`{"trace_id":`)
		b.Value(workflow.TraceID)
		b.Text(`,"lanes":[`)
		n := 0
		for t, err := range s.Events.Readings(ctx, workflow, nil) {
			if err != nil {
				return err
			}
			eventIDs := map[int][]string{}
			for i := range t.Entries {
				if agent := t.Entries[i].Agent; agent != run.None {
					eventIDs[agent] = append(eventIDs[agent], t.Entries[i].Event.ID)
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
				}{t.Entries[i].Event.ID, t.AgentName(i), eventIDs[i]})
				n++
			}
		}
		b.Text(`]}`)
		return nil
	})
}
