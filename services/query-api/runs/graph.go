package runs

import (
	"math"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/tree"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

// graphNode is what is kept of an event once it has been sent, for the edges.
type graphNode struct {
	id, cause string
	session   int32
}

// graphNodeBytes is about what a graphNode takes with ids of the usual length, and its place in the forest.
const graphNodeBytes = 200

// getGraph sends the nodes first, since all the rest follows from them.
func (s routes) getGraph(c *gin.Context, p *api.Params) error {
	workflow, err := s.findWorkflow(c, p)
	if err != nil {
		return err
	}
	if err := p.Meter.Charge(int(workflow.EventCount) * graphNodeBytes); err != nil {
		return err
	}
	members, err := s.Summaries.Members(c.Request.Context(), workflow, "", math.MaxInt32)
	if err != nil {
		return api.StoreFailure(err)
	}
	places := make(map[string]int32, len(members.Sessions))
	for i, member := range members.Sessions {
		places[member.SessionID] = int32(i)
	}
	return s.Send(c, api.JSONContentType, func(b *api.Body) error {
		b.Text(`{"trace_id":`)
		b.Value(workflow.TraceID)
		b.Text(`,"tenant_id":`)
		b.Value(workflow.Tenant)
		b.Text(`,"nodes":[`)
		nodes := make([]graphNode, 0, workflow.EventCount)
		var fields eventjson.Fields
		for event, err := range s.Events.Timeline(c.Request.Context(), workflow, nil) {
			if err != nil || b.Err != nil {
				return err
			}
			session, listed := places[event.Session]
			if !listed { // it joined between the two reads
				continue
			}
			b.Err = fields.Read(event.JSON)
			b.Comma(len(nodes))
			b.Bytes(event.JSON)
			nodes = append(nodes, graphNode{eventjson.Text(fields.ID), eventjson.Text(fields.CausationID), session})
		}
		b.Text(`],"event_count":`)
		b.Value(len(nodes))
		writeGraphEdges(b, nodes)
		writeGraphSessions(b, nodes, members.Sessions)
		b.Text(`,"generated_at":`)
		b.Value(eventjson.Timestamp(time.Now()))
		b.Text(`}`)
		return nil
	})
}

// writeGraphEdges marks the edges of a cycle, and makes its earliest event a
// root, so that every event can be reached from one.
func writeGraphEdges(b *api.Body, nodes []graphNode) {
	causes := tree.Parents(nodes, func(n *graphNode) (own, parent string) { return n.id, n.cause })
	forest := tree.New(causes)
	b.Text(`,"edges":[`)
	edges, crossings := 0, 0
	for i, cause := range causes {
		if cause == tree.None {
			continue
		}
		crosses := nodes[cause].session != nodes[i].session
		b.Comma(edges)
		b.Value(struct {
			From         string `json:"from"`
			To           string `json:"to"`
			CrossSession bool   `json:"cross_session"`
			Cycle        bool   `json:"cycle,omitzero"`
		}{nodes[cause].id, nodes[i].id, crosses, forest.OnCycle(i)})
		edges++
		if crosses {
			crossings++
		}
	}
	b.Text(`],"edge_count":`)
	b.Value(edges)
	b.Text(`,"cross_session_edge_count":`)
	b.Value(crossings)
	b.Text(`,"root_ids":[`)
	roots := 0
	for i, node := range nodes {
		if forest.IsRoot(i) {
			b.Comma(roots)
			b.Value(node.id)
			roots++
		}
	}
	b.Text(`]`)
}

// writeGraphSessions lists sessions as they first appear, each with the number
// of its events that are in this graph.
func writeGraphSessions(b *api.Body, nodes []graphNode, members []summaries.Brief) {
	var order []int32
	counts := make([]int64, len(members))
	for _, node := range nodes {
		counts[node.session]++
		if counts[node.session] == 1 {
			order = append(order, node.session)
		}
	}
	b.Text(`,"sessions":[`)
	for i, place := range order {
		session := newSessionJSON(members[place])
		session.EventCount = counts[place]
		b.Comma(i)
		b.Value(session)
	}
	b.Text(`],"session_count":`)
	b.Value(len(order))
}
