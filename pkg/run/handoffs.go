package run

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

// Handoff is one agent giving work to another.
type Handoff struct {
	From, To string
	// Returns is true for a sub-agent that reports back, and false for an agent that takes over.
	Returns bool
	// Step is the first step that shows it.
	Step int
}

// byStart returns the steps that are wanted, in the order in which they began.
func (r *Run) byStart(wanted func(i int) bool) (steps []int) {
	for _, i := range r.Downward {
		if r.Entries[i].IsStep() && wanted(i) {
			steps = append(steps, i)
		}
	}
	slices.SortStableFunc(steps, func(a, b int) int { return cmp.Compare(r.Entries[a].From, r.Entries[b].From) })
	return steps
}

// showsAgent reports whether a step is an agent's own: its span, its task, or a record that names it.
func (r *Run) showsAgent(i int) bool {
	entry := &r.Entries[i]
	return entry.Agent == i || entry.Event.Logged || entry.Kind == facts.KindTask && !entry.Event.Groups
}

// AgentNames has each agent's name once, in the order in which they began, and with no "agent://".
func (r *Run) AgentNames() (names []string) {
	seen := map[string]bool{}
	for _, i := range r.byStart(r.showsAgent) {
		if name := r.PlainAgentName(i); !seen[name] {
			names, seen[name] = append(names, name), true
		}
	}
	return names
}

// Handoffs has each pair of agents once, in the order in which the first gave the second work.
func (r *Run) Handoffs() (handoffs []Handoff) {
	agents, main := r.agentsByKey(), r.nameEntry()
	// callers has the innermost step around each entry that shows an agent.
	callers := make([]int, len(r.Entries))
	for _, i := range r.Downward {
		switch within := r.Entries[i].Within; {
		case within == None:
			callers[i] = None
		case r.showsAgent(within):
			callers[i] = within
		default:
			callers[i] = callers[within]
		}
	}
	seen := map[[2]string]bool{}
	for _, i := range r.byStart(func(i int) bool { return r.showsAgent(i) || r.Entries[i].Event.ToAgent != "" }) {
		h := r.handoffAt(i, callers[i], main, agents)
		if pair := [2]string{h.From, h.To}; h.From != "" && h.To != "" && h.From != h.To && !seen[pair] {
			handoffs, seen[pair] = append(handoffs, h), true
		}
	}
	return handoffs
}

func (r *Run) handoffAt(i, caller, main int, agents map[string]string) Handoff {
	entry := &r.Entries[i]
	switch e := entry.Event; {
	case entry.Kind == facts.KindHandoff && e.Span:
		return Handoff{r.PlainAgentName(i), entry.Name, false, i}
	case entry.Kind == facts.KindTool:
		return Handoff{r.PlainAgentName(i), agents[agentKey(e.ToAgent)], false, i}
	case e.Logged && entry.Agent == i:
		return Handoff{r.PlainAgentName(main), r.PlainAgentName(i), true, i}
	case caller == None || e.Node && !e.Span:
	case entry.Kind == facts.KindHandoff:
		return Handoff{r.PlainAgentName(i), strings.TrimPrefix(e.ToAgent, "agent://"), true, i}
	default:
		return Handoff{r.PlainAgentName(caller), r.PlainAgentName(i), true, i}
	}
	return Handoff{}
}

// agentKey is an agent's name as it is spelled within a tool's.
func agentKey(name string) string { return strings.ToLower(strings.ReplaceAll(name, " ", "_")) }

func (r *Run) agentsByKey() map[string]string {
	agents := map[string]string{}
	for _, name := range r.AgentNames() {
		agents[agentKey(name)] = name
	}
	return agents
}

// findTransfers takes a tool's span as a handoff if the agent that it is named for is in the run. transfer_to_savings is not.
func (r *Run) findTransfers() {
	var agents map[string]string
	for i := range r.Entries {
		entry := &r.Entries[i]
		if entry.Kind != facts.KindTool || entry.Event.ToAgent == "" || !entry.Event.Span {
			continue
		}
		if agents == nil {
			agents = r.agentsByKey()
		}
		if to, found := agents[agentKey(entry.Event.ToAgent)]; found {
			entry.Kind, entry.Name = facts.KindHandoff, to
		}
	}
}
