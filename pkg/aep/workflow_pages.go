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

// linkedNode is a node while pages are being joined.
type linkedNode struct {
	node     *Node
	start    time.Time
	parent   *linkedNode
	children []*linkedNode
	// search is the number, from 1, of the search for a cycle that came through here.
	search int
}

// joinPages takes the roots of all pages, and hangs each below its parent if that is on another.
func joinPages(roots []Node) []Node {
	linked, byID := flatten(nil, roots, nil), map[string]*linkedNode{}
	for _, j := range linked {
		byID[j.node.Session.ID] = j
	}
	for _, j := range linked {
		if j.parent == nil && !j.node.Orphan {
			j.parent = byID[j.node.Session.ParentSessionID]
		}
	}
	slices.SortStableFunc(linked, func(a, b *linkedNode) int { return a.start.Compare(b.start) })
	breakCycles(linked)
	top := &linkedNode{node: &Node{}}
	for _, j := range linked {
		if j.parent == nil {
			j.parent = top
		}
		j.parent.children = append(j.parent.children, j)
	}
	return top.nested().Children
}

func flatten(linked []*linkedNode, nodes []Node, parent *linkedNode) []*linkedNode {
	for i := range nodes {
		start, _ := ParseTime(nodes[i].Session.StartedAt) // the server has checked it
		j := &linkedNode{node: &nodes[i], start: start, parent: parent}
		linked = flatten(append(linked, j), nodes[i].Children, j)
	}
	return linked
}

// breakCycles marks the nodes of each cycle, and makes the earliest a root, as the server does within a page.
func breakCycles(linked []*linkedNode) {
	for i, j := range linked {
		for ; j != nil && j.search == 0; j = j.parent {
			j.search = i + 1
		}
		if j == nil || j.search != i+1 {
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

func (j *linkedNode) nested() Node {
	node := *j.node
	node.Children = make([]Node, len(j.children))
	for i, child := range j.children {
		node.Children[i] = child.nested()
	}
	return node
}
