package run

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

// findAgents gives each span the agent above it. A native event's agent is its session.
func (r *Run) findAgents() {
	r.dissolveGroups()
	for _, i := range r.Downward {
		entry := &r.Entries[i]
		entry.Agent, entry.speaker = None, i
		if entry.Event.Kind == facts.KindAgent {
			r.nameGraph(i)
		}
		switch {
		case isNative(entry.Event):
			r.findSpeaker(i)
		case entry.Kind == facts.KindAgent && !r.repeatsAgent(i), entry.Kind != "" && IsActivation(entry.Event) && !r.RepeatsActivation(i):
			entry.Agent = i
		case entry.Within != None:
			entry.Agent = r.Entries[entry.Within].Agent
		}
	}
}

// dissolveGroups makes a chain of a workflow that holds agents and calls no model itself.
func (r *Run) dissolveGroups() {
	if !slices.ContainsFunc(r.Entries, func(entry Entry) bool { return entry.Event.Groups }) {
		return
	}
	type holds struct{ agent, call bool }
	inside := make([]holds, len(r.Entries)+1)
	for _, i := range slices.Backward(r.Downward) {
		entry, in, outer := &r.Entries[i], inside[i], &inside[r.around(i)]
		if entry.Kind == facts.KindAgent && entry.Event.Groups && in.agent && !in.call {
			entry.Kind = facts.KindChain
		}
		outer.agent = outer.agent || in.agent || entry.Kind == facts.KindAgent
		outer.call = outer.call || entry.Kind == facts.KindModel || in.call && entry.Kind != facts.KindAgent
	}
}

// findSpeaker puts the work of an agent's own nodes down to that agent, though each has a session and a source.
func (r *Run) findSpeaker(i int) {
	entry := &r.Entries[i]
	if entry.Within == None {
		return
	}
	outer := &r.Entries[entry.Within]
	speaksForOther := outer.speaker != entry.Within || outer.Event.Agent != r.sent[entry.Within].Agent
	if entry.Event.Node && entry.Kind == facts.KindTask || speaksForOther && outer.Event.Session == entry.Event.Session {
		entry.speaker = outer.speaker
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
		speaker := r.Entries[entry.speaker].Event
		return cmp.Or(speaker.Agent, speaker.Source)
	}
	e := r.Entries[entry.Agent].Event
	if e.Agent == "" && IsActivation(e) {
		return e.Workload.Node.Name
	}
	return cmp.Or(e.Agent, e.Subject, e.Source)
}

// PlainAgentName is AgentName with no "agent://".
func (r *Run) PlainAgentName(i int) string { return strings.TrimPrefix(r.AgentName(i), "agent://") }

// AgentAbove returns the span of the agent that ran an agent, or None.
func (r *Run) AgentAbove(agent int) int {
	if within := r.Entries[agent].Within; within != None {
		return r.Entries[within].Agent
	}
	return None
}
