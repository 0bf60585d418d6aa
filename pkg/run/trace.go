// Package run owns what events mean: how those of one run stand to each other.
package run

import (
	"cmp"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/tree"
)

// Trace is the events of a workflow, and how they stand to each other. Each
// slice has an entry for each event, and names events by place or tree.None.
type Trace struct {
	// Events are in order of time. Ties go by arrival, and among spans by id.
	Events []facts.Event
	// Causes has the event that each one names as its cause. There may be cycles.
	Causes []int
	// Parents has the span that contains each span. There are no cycles.
	Parents []int
	// Agents has the span of the agent that each span is part of. An agent's span is part of itself.
	Agents []int
	// Counted says whose usage counts: not that of a span which only repeats or sums those within it.
	Counted []bool

	// Spans is the forest of Parents.
	Spans *tree.Forest
}

// Arrange relates the events of one workflow, and reorders them in place.
func Arrange(events []facts.Event) *Trace {
	slices.SortFunc(events, func(a, b facts.Event) int {
		switch order := a.Time.Compare(b.Time); {
		case order != 0:
			return order
		case a.Span && b.Span:
			return cmp.Compare(a.ID, b.ID)
		case a.Span:
			return 1
		case b.Span:
			return -1
		}
		return cmp.Compare(a.Seq, b.Seq)
	})
	t := &Trace{Events: events, Parents: make([]int, len(events)), Agents: make([]int, len(events)), Counted: make([]bool, len(events))}
	t.Causes = tree.Parents(events, func(e *facts.Event) (own, cause string) { return e.ID, e.Cause })
	for i, cause := range t.Causes {
		if t.Parents[i] = tree.None; cause != tree.None && events[i].Span && events[cause].Span {
			t.Parents[i] = cause
		}
	}
	t.adoptCalls()
	t.Spans = tree.New(t.Parents)
	t.walk()
	return t
}

// IsActivation reports whether an event stands for one whole run of a workload's node.
func IsActivation(e *facts.Event) bool {
	return e.Workload != nil && e.Workload.Node.Name != "" && IsEnd(e)
}

// IsEnd leaves out the span of a tool or a model, which is a tool.result too.
func IsEnd(e *facts.Event) bool { return e.EndsTask() || !e.Span && e.Type == aep.ToolResult }

// adoptCalls puts a model call that names a workload's node within that node's
// span. Codon's LangGraph adapter gives both the same tokens, but does not nest them.
func (t *Trace) adoptCalls() {
	type node struct{ run, id string }
	activations := map[node][]int{}
	for i := range t.Events {
		if e := &t.Events[i]; e.Span && IsActivation(e) && e.Workload.Node.ID != "" {
			n := node{e.Workload.RunID, e.Workload.Node.ID}
			activations[n] = append(activations[n], i)
		}
	}
	for i := range t.Events {
		e, parent := &t.Events[i], t.Parents[i]
		if !e.Span || e.Kind != facts.KindModel || e.Workload == nil || parent != tree.None && t.Events[parent].Workload != nil {
			continue
		}
		// The first activation to end after the call is the one that it was part of.
		places := activations[node{e.Workload.RunID, e.Workload.Node.ID}]
		first, _ := slices.BinarySearchFunc(places, e.Time, func(place int, end time.Time) int { return t.Events[place].Time.Compare(end) })
		if first < len(places) && !t.Events[places[first]].Start().After(e.Time) {
			t.Parents[i] = places[first]
		}
	}
}

// RepeatsActivation reports whether a span is a second one for the same run of a node.
func (t *Trace) RepeatsActivation(i int) bool {
	parent := t.Parents[i]
	return parent != tree.None && IsActivation(&t.Events[parent]) && t.Events[parent].Workload.Node.Name == t.Events[i].Workload.Node.Name
}

// repeatsAgent reports whether an agent's span is directly within another of that
// name. LangGraph has one for the node and one for the graph that the node runs.
func (t *Trace) repeatsAgent(i int) bool {
	parent, name := t.Parents[i], t.Events[i].Agent
	return parent != tree.None && name != "" && t.Events[parent].Kind == facts.KindAgent && t.Events[parent].Agent == name
}

// walk hands agents down the spans, and word of usage up.
func (t *Trace) walk() {
	// A span's usage is taken to be the sum of that within it. But a model call
	// does not sum those made by the tools and agents that it runs.
	type usageWithin struct{ anywhere, directly bool }
	within := make([]usageWithin, len(t.Events))
	for step := range t.Spans.Walk {
		i, e := step.Node, &t.Events[step.Node]
		if t.Spans.IsRoot(i) {
			t.Parents[i] = tree.None
		}
		parent := t.Parents[i]
		switch {
		case step.Leave:
			reports := e.Usage != nil
			t.Counted[i] = reports && (!within[i].anywhere || e.Kind == facts.KindModel && !within[i].directly)
			if parent != tree.None {
				above := &within[parent]
				above.anywhere = above.anywhere || reports || within[i].anywhere
				above.directly = above.directly || (reports || within[i].directly) && e.Kind != facts.KindTool && e.Kind != facts.KindAgent
			}
		case e.Span && (e.Kind == facts.KindAgent && !t.repeatsAgent(i) || IsActivation(e) && !t.RepeatsActivation(i)):
			t.Agents[i] = i
		case parent != tree.None:
			t.Agents[i] = t.Agents[parent]
		default:
			t.Agents[i] = tree.None
		}
	}
}

// Orphan reports whether an event is a span whose parent has not arrived.
func (t *Trace) Orphan(i int) bool {
	return t.Events[i].Span && t.Events[i].Cause != "" && t.Causes[i] == tree.None && t.Parents[i] == tree.None
}

// AgentName says who an event is from: its agent if it is a span within one, or
// else its payload.agent_name, or else its source.
func (t *Trace) AgentName(i int) string {
	if t.Agents[i] == tree.None {
		return cmp.Or(t.Events[i].Agent, t.Events[i].Source)
	}
	e := &t.Events[t.Agents[i]]
	if e.Agent == "" && IsActivation(e) {
		return e.Workload.Node.Name
	}
	return cmp.Or(e.Agent, e.Subject, e.Source)
}
