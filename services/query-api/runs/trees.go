package runs

import (
	"errors"
	"slices"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/tree"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

func (s routes) getTree(c *gin.Context, p *api.Params) error {
	root, err := s.findSession(c, p)
	if errors.Is(err, store.ErrNotFound) {
		return sessionNotFound().With("session_id", root.SessionID)
	}
	if err != nil {
		return err
	}
	ctx := c.Request.Context()
	below, err := s.Summaries.Descendants(ctx, root)
	if err == nil && root.ParentID != "" {
		_, err = s.Summaries.Get(ctx, sessionRef(root.Tenant, root.ParentID))
	}
	parentMissing := errors.Is(err, store.ErrNotFound)
	if err != nil && !parentMissing {
		return api.StoreFailure(err)
	}
	if err := p.Meter.Charge(len(below) * treeNodeBytes); err != nil {
		return err
	}
	return s.Send(c, api.JSONContentType, func(b *api.Body) error {
		// Coming first makes it the root even if it is on a cycle.
		writeTrees(b, sessionNodes(slices.Insert(below, 0, root.Brief()), parentMissing))
		return nil
	})
}

// treeNode is a session or an agent, without its children.
type treeNode struct {
	Session     sessionJSON   `json:"session"`
	Agent       *agentJSON    `json:"agent,omitzero"`
	Cycle       bool          `json:"cycle,omitzero"`
	Orphan      bool          `json:"orphan,omitzero"`
	OrphanSpans int           `json:"orphan_spans,omitzero"`
	Usage       *usage.Report `json:"usage,omitzero"`
	// parent is a place among the nodes, or tree.None.
	parent int
}

// treeNodeBytes is about what a treeNode takes with its place in the forest.
const treeNodeBytes = 320

// sessionNodes with markOrphans marks the sessions that name a parent which is not among them.
func sessionNodes(sessions []summaries.Brief, markOrphans bool) []treeNode {
	nodes := make([]treeNode, len(sessions))
	for i, parent := range tree.Parents(sessions, func(s *summaries.Brief) (own, parent string) { return s.SessionID, s.ParentID }) {
		nodes[i] = treeNode{Session: newSessionJSON(sessions[i]), parent: parent, Orphan: markOrphans && parent == tree.None && sessions[i].ParentID != ""}
	}
	return nodes
}

// writeTrees writes nested nodes, with commas between the roots. The nesting is
// written by hand because JSON encoders recurse, or limit depth.
func writeTrees(b *api.Body, nodes []treeNode) {
	parents := make([]int, len(nodes))
	for i := range nodes {
		parents[i] = nodes[i].parent
	}
	forest := tree.New(parents)
	afterSibling := false
	for step := range forest.Walk {
		if step.Leave {
			b.Text(`]}`)
			afterSibling = true
			continue
		}
		if afterSibling {
			b.Text(`,`)
		}
		afterSibling = false
		node := &nodes[step.Node]
		node.Cycle = node.Cycle || forest.OnCycle(step.Node)
		b.Text(`{`)
		b.Members(node)
		b.Text(`,"children":[`)
	}
}
