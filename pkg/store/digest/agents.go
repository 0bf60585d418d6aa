package digest

import (
	"cmp"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/tree"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

// maxAgents bounds a digest. What later agents use is put down to their session.
const maxAgents = 10_000

// Agent is one run of an agent, or of a workload's node, in a trace of spans.
type Agent struct {
	// ID is that of its span's event, and Parent that of the agent above it, if any.
	ID      string `json:"id"`
	Parent  string `json:"parent,omitempty"`
	Name    string `json:"name"`
	Session string `json:"session"`
	// Start and End are in Unix microseconds.
	Start  int64 `json:"start"`
	End    int64 `json:"end"`
	Failed bool  `json:"failed,omitzero"`
	// Orphan says that a span between it and whatever is above has not arrived.
	Orphan bool `json:"orphan,omitzero"`
	Cycle  bool `json:"cycle,omitzero"`

	// Events, Errors and Usage leave out the agents below it.
	Events int64       `json:"events"`
	Errors int64       `json:"errors,omitzero"`
	Usage  usage.Tally `json:"usage,omitempty"`
}

func (d *Digest) addAgents(t *run.Trace) {
	agents := d.newAgents(t)
	for i := range t.Events {
		e, agent := &t.Events[i], agents[t.Agents[i]]
		if t.Orphan(i) {
			d.session(e.Session).Orphans++
		}
		if agent == nil {
			if t.Counted[i] {
				d.session(e.Session).Usage.Add(*e.Usage)
			}
			continue
		}
		if agent.Events++; e.Type == aep.TaskFailed || e.Type == aep.ErrorRaised {
			agent.Errors++
		}
		if t.Counted[i] {
			agent.Usage.Add(*e.Usage)
		}
	}
}

// newAgents returns the agents that it adds, by the place of their spans.
func (d *Digest) newAgents(t *run.Trace) map[int]*Agent {
	var places []int
	for i, agent := range t.Agents {
		if agent == i {
			places = append(places, i)
		}
	}
	if len(places) == 0 {
		return nil
	}
	slices.SortFunc(places, func(a, b int) int { return cmp.Or(t.Events[a].Start().Compare(t.Events[b].Start()), a-b) })
	places = places[:min(len(places), maxAgents-len(d.Agents))]

	roots, root := make([]int, len(t.Events)), tree.None
	for step := range t.Spans.Walk {
		if t.Spans.IsRoot(step.Node) {
			root = step.Node
		}
		roots[step.Node] = root
	}
	agents := make(map[int]*Agent, len(places))
	d.Agents = slices.Grow(d.Agents, len(places)) // so that the pointers hold
	for _, i := range places {
		e := &t.Events[i]
		agent := Agent{
			ID: e.ID, Name: t.AgentName(i), Session: e.Session,
			Start: e.Start().UnixMicro(), End: e.Time.UnixMicro(), Failed: e.Failed, Cycle: t.Spans.OnCycle(i),
		}
		if parent := t.Parents[i]; parent != tree.None && t.Agents[parent] != tree.None {
			agent.Parent = t.Events[t.Agents[parent]].ID
		} else {
			agent.Orphan = t.Orphan(roots[i])
		}
		d.Agents = append(d.Agents, agent)
		agents[i] = &d.Agents[len(d.Agents)-1]
	}
	return agents
}
