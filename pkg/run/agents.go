package run

import (
	"cmp"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

// findAgents gives each span the agent above it. A native event's agent is its session.
func (r *Run) findAgents() {
	for _, i := range r.Downward {
		entry := &r.Entries[i]
		switch {
		case isNative(entry.Event):
			entry.Agent = None
		case entry.Kind == facts.KindAgent && !r.repeatsAgent(i), entry.Kind != "" && IsActivation(entry.Event) && !r.RepeatsActivation(i):
			entry.Agent = i
		case entry.Within != None:
			entry.Agent = r.Entries[entry.Within].Agent
		default:
			entry.Agent = None
		}
	}
}

// RepeatsActivation reports whether a span is a second one for the same run of a node.
func (r *Run) RepeatsActivation(i int) bool {
	entry := &r.Entries[i]
	if entry.Within == None || !entry.Event.Span {
		return false
	}
	outer := r.Entries[entry.Within].Event
	return IsActivation(outer) && outer.Workload.Node.Name == entry.Event.Workload.Node.Name
}

// repeatsAgent reports whether an agent's span is directly within another of that
// name. LangGraph has one for the node and one for the graph that the node runs.
func (r *Run) repeatsAgent(i int) bool {
	entry := &r.Entries[i]
	if entry.Within == None || entry.Event.Agent == "" {
		return false
	}
	outer := &r.Entries[entry.Within]
	return outer.Kind == facts.KindAgent && outer.Event.Agent == entry.Event.Agent
}

// AgentName says who an event is from: its agent if it is a span within one, or
// else its payload.agent_name, or else its source.
func (r *Run) AgentName(i int) string {
	entry := &r.Entries[i]
	if entry.Agent == None {
		return cmp.Or(entry.Event.Agent, entry.Event.Source)
	}
	e := r.Entries[entry.Agent].Event
	if e.Agent == "" && IsActivation(e) {
		return e.Workload.Node.Name
	}
	return cmp.Or(e.Agent, e.Subject, e.Source)
}

// AgentAbove returns the span of the agent that ran an agent, or None.
func (r *Run) AgentAbove(agent int) int {
	if within := r.Entries[agent].Within; within != None {
		return r.Entries[within].Agent
	}
	return None
}
