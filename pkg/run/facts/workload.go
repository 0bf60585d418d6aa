package facts

import (
	"cmp"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
)

const maxGraphItems = 2000

// Workload is payload.workload: the run that an event is part of.
type Workload struct {
	ID, Name, Version            string
	LogicID, RunID, DeploymentID string
	Node                         Node
	// Nodes and Edges are the declared graph, on the event that carries it.
	Nodes []Node
	Edges []Edge
}

// Node is a node of a workload.
type Node struct{ ID, Name, Role string }

// Edge joins two nodes, by name.
type Edge struct{ Source, Target string }

func (r *Reader) workload(object scan.Value) *Workload {
	if object == "" {
		return nil
	}
	var w Workload
	for name, v := range object.Members {
		switch name {
		case "id":
			w.ID = r.text(v)
		case "name":
			w.Name = r.text(v)
		case "version":
			w.Version = r.text(v)
		case "logic_id":
			w.LogicID = r.id(v.Str())
		case "run_id":
			w.RunID = r.id(v.Str())
		case "deployment_id":
			w.DeploymentID = r.id(v.Str())
		case "node":
			w.Node = r.node(v)
		case "graph":
			r.graph(&w, v)
		}
	}
	if w.LogicID == "" && w.RunID == "" {
		return nil
	}
	return new(w)
}

func (r *Reader) graph(w *Workload, graph scan.Value) {
	for node := range graph.Get("nodes").Items {
		if len(w.Nodes) < maxGraphItems {
			w.Nodes = append(w.Nodes, r.node(node))
		}
	}
	for edge := range graph.Get("edges").Items {
		if len(w.Edges) < maxGraphItems {
			w.Edges = append(w.Edges, Edge{r.text(edge.Get("source")), r.text(edge.Get("target"))})
		}
	}
}

func (r *Reader) node(v scan.Value) Node {
	return Node{ID: cmp.Or(r.text(v.Get("id")), r.text(v.Get("nodespec_id"))), Name: r.text(v.Get("name")), Role: r.text(v.Get("role"))}
}
