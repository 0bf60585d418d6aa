package digest

import (
	"cmp"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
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

func (d *Digest) addAgents(t *run.Run) {
	agents := d.newAgents(t)
	for i := range t.Entries {
		entry := &t.Entries[i]
		e, agent := entry.Event, agents[entry.Agent]
		if t.Orphan(i) {
			d.session(e.Session).Orphans++
		}
		if agent == nil {
			if entry.Counted {
				d.session(e.Session).Usage.Add(*e.Usage)
			}
			continue
		}
		agent.Events++
		if entry.Failure != run.None && t.Failures[entry.Failure].Origin == i && !t.Failures[entry.Failure].Block {
			agent.Errors++
		}
		if entry.Counted {
			agent.Usage.Add(*e.Usage)
		}
	}
}

// newAgents returns the agents that it adds, by the place of their spans.
func (d *Digest) newAgents(t *run.Run) map[int]*Agent {
	var places []int
	orphaned, root := map[int]bool{}, run.None
	for _, i := range t.Downward {
		if t.Entries[i].Within == run.None {
			root = i
		}
		if t.Entries[i].Agent == i {
			places, orphaned[i] = append(places, i), t.Orphan(root)
		}
	}
	slices.SortFunc(places, func(a, b int) int { return cmp.Or(cmp.Compare(t.Entries[a].From, t.Entries[b].From), a-b) })
	places = places[:min(len(places), maxAgents-len(d.Agents))]

	agents := make(map[int]*Agent, len(places))
	d.Agents = slices.Grow(d.Agents, len(places)) // so that the pointers hold
	for _, i := range places {
		entry := &t.Entries[i]
		agent := Agent{
			ID: entry.Event.ID, Name: t.AgentName(i), Session: entry.Event.Session,
			Start: entry.From, End: entry.To, Failed: entry.Failure != run.None, Cycle: entry.OnCycle,
		}
		if above := t.AgentAbove(i); above != run.None {
			agent.Parent = t.Entries[above].Event.ID
		} else {
			agent.Orphan = orphaned[i]
		}
		d.Agents = append(d.Agents, agent)
		agents[i] = &d.Agents[len(d.Agents)-1]
	}
	return agents
}
