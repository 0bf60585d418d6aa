// Package tree owns the shape of things that each name one parent, such as
// sessions and caused events. Senders choose the parents, so there may be
// cycles and very long chains: nothing here recurses.
package tree

import "slices"

// None is the parent of a node that has none.
const None = -1

// Forest arranges the nodes 0 to n-1. Every node is in it exactly once, and
// roots and siblings are in the order of their numbers.
type Forest struct {
	nodes     []node
	firstRoot int
}

type node struct {
	parent, firstChild, nextSibling int
	onCycle                         bool
}

// New builds the forest in which parents[i] is the parent of node i. The
// lowest node of each cycle becomes a root.
func New(parents []int) *Forest {
	f := &Forest{nodes: make([]node, len(parents)), firstRoot: None}
	for i, parent := range parents {
		f.nodes[i] = node{parent: parent, firstChild: None}
	}
	f.breakCycles()
	for i := range slices.Backward(parents) {
		first := &f.firstRoot
		if parent := f.nodes[i].parent; parent != None {
			first = &f.nodes[parent].firstChild
		}
		f.nodes[i].nextSibling, *first = *first, i
	}
	return f
}

// Parents numbers the parents of items that name them by id, for New. A parent
// that is not among the items is None.
func Parents[T any, ID comparable](items []T, ids func(*T) (own, parent ID)) []int {
	places := make(map[ID]int, len(items))
	for i := range items {
		own, _ := ids(&items[i])
		places[own] = i
	}
	parents := make([]int, len(items))
	for i := range items {
		_, parent := ids(&items[i])
		place, found := places[parent]
		if !found {
			place = None
		}
		parents[i] = place
	}
	return parents
}

// breakCycles climbs from each node until it meets one that was climbed
// through before. If that was on this same climb, it has gone round a cycle.
func (f *Forest) breakCycles() {
	climbs := make([]int, len(f.nodes))
	for start := range f.nodes {
		climb, at := start+1, start
		for ; at != None && climbs[at] == 0; at = f.nodes[at].parent {
			climbs[at] = climb
		}
		if at == None || climbs[at] != climb {
			continue
		}
		lowest := at
		for ; !f.nodes[at].onCycle; at = f.nodes[at].parent {
			f.nodes[at].onCycle, lowest = true, min(lowest, at)
		}
		f.nodes[lowest].parent = None
	}
}

// IsRoot reports whether a node is at the top of its tree.
func (f *Forest) IsRoot(i int) bool { return f.nodes[i].parent == None }

// OnCycle reports whether a node was given as its own ancestor.
func (f *Forest) OnCycle(i int) bool { return f.nodes[i].onCycle }

// Step is one move of a walk: into a node, or out of it after its descendants.
type Step struct {
	Node  int
	Leave bool
}

// Walk yields the steps of a depth-first walk of every tree.
func (f *Forest) Walk(yield func(Step) bool) {
	for step := (Step{Node: f.firstRoot}); step.Node != None && yield(step); {
		switch n := f.nodes[step.Node]; {
		case !step.Leave && n.firstChild != None:
			step.Node = n.firstChild
		case !step.Leave:
			step.Leave = true
		case n.nextSibling != None:
			step = Step{Node: n.nextSibling}
		default:
			step.Node = n.parent
		}
	}
}

// Depth is the number of nodes on the longest way down from a root.
func (f *Forest) Depth() (deepest int) {
	depth := 0
	for step := range f.Walk {
		if step.Leave {
			depth--
		} else {
			depth++
		}
		deepest = max(deepest, depth)
	}
	return deepest
}
