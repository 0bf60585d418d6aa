package queryapi

import (
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/tree"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// graphNode is what is kept of an event once it has been sent, for the edges.
type graphNode struct {
	id, cause string
	session   int32
}

// graphNodeBytes is about what a graphNode takes with ids of the usual length, and its place in the forest.
const graphNodeBytes = 200

// getGraph sends the nodes first, since all the rest follows from them.
func (s *Service) getGraph(c *gin.Context, p *params) error {
	workflow, err := s.findWorkflowSummary(c, p)
	if err != nil {
		return err
	}
	if err := p.meter.Charge(int(workflow.EventCount) * graphNodeBytes); err != nil {
		return err
	}
	members, err := s.Store.Members(c.Request.Context(), workflow)
	if err != nil {
		return storeFailure(err)
	}
	outline, err := s.Store.Outline(c.Request.Context(), workflow, members)
	if err != nil {
		return storeFailure(err)
	}
	return s.send(c, jsonContentType, func(b *body) error {
		b.text(`{"trace_id":`)
		b.value(workflow.ID)
		b.text(`,"tenant_id":`)
		b.value(workflow.Tenant)
		b.text(`,"nodes":[`)
		nodes := make([]graphNode, 0, len(outline))
		var fields eventjson.Fields
		if err := s.Store.EachEvent(c.Request.Context(), outline, func(place int, event []byte) error {
			b.err = fields.Read(event)
			b.comma(len(nodes))
			b.bytes(event)
			nodes = append(nodes, graphNode{eventjson.Text(fields.ID), eventjson.Text(fields.CausationID), outline[place].Session})
			return b.err
		}); err != nil {
			return err
		}
		b.text(`],"event_count":`)
		b.value(len(nodes))
		writeGraphEdges(b, nodes)
		writeGraphSessions(b, nodes, members)
		b.text(`,"generated_at":`)
		b.value(eventjson.Timestamp(time.Now()))
		b.text(`}`)
		return nil
	})
}

// writeGraphEdges marks the edges of a cycle, and makes its earliest event a
// root, so that every event can be reached from one.
func writeGraphEdges(b *body, nodes []graphNode) {
	causes := tree.Parents(nodes, func(n *graphNode) (own, parent string) { return n.id, n.cause })
	forest := tree.New(causes)
	b.text(`,"edges":[`)
	edges, crossings := 0, 0
	for i, cause := range causes {
		if cause == tree.None {
			continue
		}
		crosses := nodes[cause].session != nodes[i].session
		b.comma(edges)
		b.value(struct {
			From         string `json:"from"`
			To           string `json:"to"`
			CrossSession bool   `json:"cross_session"`
			Cycle        bool   `json:"cycle,omitzero"`
		}{nodes[cause].id, nodes[i].id, crosses, forest.OnCycle(i)})
		if edges++; crosses {
			crossings++
		}
	}
	b.text(`],"edge_count":`)
	b.value(edges)
	b.text(`,"cross_session_edge_count":`)
	b.value(crossings)
	b.text(`,"root_ids":[`)
	roots := 0
	for i, node := range nodes {
		if forest.IsRoot(i) {
			b.comma(roots)
			b.value(node.id)
			roots++
		}
	}
	b.text(`]`)
}

// writeGraphSessions lists sessions as they first appear, each with the number
// of its events that are in this graph.
func writeGraphSessions(b *body, nodes []graphNode, members []store.Session) {
	var order []int32
	counts := make([]int64, len(members))
	for _, node := range nodes {
		if counts[node.session]++; counts[node.session] == 1 {
			order = append(order, node.session)
		}
	}
	b.text(`,"sessions":[`)
	for i, place := range order {
		session := newSessionJSON(members[place])
		session.EventCount = counts[place]
		b.comma(i)
		b.value(session)
	}
	b.text(`],"session_count":`)
	b.value(len(order))
}
