package aep

import (
	"context"
	"slices"
	"time"
)

// Workflow returns a trace's summary, and its sessions as a tree. The server
// sends a large one in pages, which this fetches and joins.
func (c *Client) Workflow(ctx context.Context, traceID string) (Workflow, error) {
	var whole Workflow
	for cursor := ""; ; {
		page, err := getJSON[struct {
			Workflow
			Next string `json:"next_cursor"`
		}](ctx, c, getByID("/workflows/", traceID, "", queryOf("cursor", cursor)))
		switch {
		case err != nil:
			return Workflow{}, err
		case cursor == "" && page.Next == "":
			return page.Workflow, nil
		case cursor == "":
			whole = page.Workflow
		default:
			whole.Tree = append(whole.Tree, page.Tree...)
		}
		cursor = page.Next
		if cursor == "" {
			whole.Tree = joinPages(whole.Tree)
			return whole, nil
		}
	}
}

// joint is a node while pages are being joined.
type joint struct {
	node     *Node
	start    time.Time
	parent   *joint
	children []*joint
	// climb numbers the search for a cycle that came through here, from 1.
	climb int
}

// joinPages takes the roots of all pages, and hangs each below its parent if that is on another.
func joinPages(roots []Node) []Node {
	joints, byID := flatten(nil, roots, nil), map[string]*joint{}
	for _, j := range joints {
		byID[j.node.Session.ID] = j
	}
	for _, j := range joints {
		if j.parent == nil && !j.node.Orphan {
			j.parent = byID[j.node.Session.ParentSessionID]
		}
	}
	slices.SortStableFunc(joints, func(a, b *joint) int { return a.start.Compare(b.start) })
	breakCycles(joints)
	top := &joint{node: &Node{}}
	for _, j := range joints {
		if j.parent == nil {
			j.parent = top
		}
		j.parent.children = append(j.parent.children, j)
	}
	return top.nested().Children
}

func flatten(joints []*joint, nodes []Node, parent *joint) []*joint {
	for i := range nodes {
		start, _ := ParseTime(nodes[i].Session.StartedAt) // the server has checked it
		j := &joint{node: &nodes[i], start: start, parent: parent}
		joints = flatten(append(joints, j), nodes[i].Children, j)
	}
	return joints
}

// breakCycles marks the nodes of each cycle, and makes the earliest a root, as the server does within a page.
func breakCycles(joints []*joint) {
	for i, j := range joints {
		for ; j != nil && j.climb == 0; j = j.parent {
			j.climb = i + 1
		}
		if j == nil || j.climb != i+1 {
			continue
		}
		earliest := j
		for on := j.parent; on != j; on = on.parent {
			on.node.Cycle = true
			if on.start.Before(earliest.start) {
				earliest = on
			}
		}
		j.node.Cycle, earliest.parent = true, nil
	}
}

func (j *joint) nested() Node {
	node := *j.node
	node.Children = make([]Node, len(j.children))
	for i, child := range j.children {
		node.Children[i] = child.nested()
	}
	return node
}
