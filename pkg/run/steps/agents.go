package steps

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/tree"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

// Agent is a session, or one run of an agent among a session's spans. Its figures are of this run alone.
type Agent struct {
	// ID is SessionID, or else that of the agent's step.
	ID        string   `json:"id"`
	SessionID string   `json:"session_id"`
	Name      string   `json:"name"`
	Role      aep.Role `json:"role,omitempty"`
	// Parent is the agent above it, and ParentStep the step of that one which it works for.
	Parent     string     `json:"parent,omitempty"`
	ParentStep string     `json:"parent_step,omitempty"`
	Status     run.Status `json:"status"`
	StartedAt  string     `json:"started_at"`
	DurationMS float64    `json:"duration_ms"`
	// EventCount and Usage leave out the agents below it.
	EventCount int          `json:"event_count"`
	Usage      *usage.Total `json:"usage,omitzero"`
	// FailureCount takes them in. FirstFailure is the event by which the first of those began.
	FailureCount int    `json:"failure_count"`
	FirstFailure string `json:"first_failure,omitempty"`
	// Orphan says that what is above it has not arrived. OrphanSpans counts a session's spans of which that is so.
	Orphan      bool `json:"orphan,omitzero"`
	OrphanSpans int  `json:"orphan_spans,omitzero"`
	Cycle       bool `json:"cycle,omitzero"`

	// From and To are in Unix microseconds, and Tally is Usage before it is priced.
	From, To int64       `json:"-"`
	Tally    usage.Tally `json:"-"`
}

// agent is an Agent while it is being summed up.
type agent struct {
	Agent
	// span is its entry, or run.None for a session. events are all of a session's.
	span   int
	events []*facts.Event
	// first is the entry of its first step, and firstFailure a place among the run's failures.
	first, firstFailure int
	// holdsCause and holdsInterrupt are true of what is below it too.
	holdsCause, holdsInterrupt bool
}

// Agents lists the agents of a run depth first, and siblings by their start. silence is how long nothing has arrived.
func Agents(read *run.Run, prices *usage.Prices, silence time.Duration) []Agent {
	r := newReading(read, prices)
	agents := r.gatherAgents()
	parents := tree.Parents(agents, func(a **agent) (own, parent string) { return (*a).ID, (*a).Parent })
	forest := tree.New(parents)
	var order []*agent
	for step := range forest.Walk {
		a := agents[step.Node]
		switch {
		case !step.Leave:
			order = append(order, a)
			a.Cycle = a.Cycle || forest.OnCycle(step.Node)
		case forest.IsRoot(step.Node):
			a.Orphan, a.Parent = a.Parent != "" && !a.Cycle, ""
		default:
			agents[parents[step.Node]].takeIn(a)
		}
	}
	listed := make([]Agent, len(order))
	for n, a := range order {
		listed[n] = r.finish(a, silence)
	}
	return listed
}

func (r reading) agentID(i int) string {
	if span := r.Entries[i].Agent; span != run.None {
		return r.id(span)
	}
	return r.Entries[i].Event.Session
}

// gatherAgents returns the agents in order of their start, each with only what is its own.
func (r reading) gatherAgents() []*agent {
	var agents []*agent
	byID := map[string]*agent{}
	find := func(id string, span, first int) *agent {
		if byID[id] == nil {
			byID[id] = r.newAgent(id, span, first)
			agents = append(agents, byID[id])
		}
		return byID[id]
	}
	for i := range r.Entries {
		entry, owner := &r.Entries[i], r.owners[i]
		session := find(entry.Event.Session, run.None, i)
		session.events = append(session.events, entry.Event)
		session.Parent, session.Role = cmp.Or(session.Parent, entry.Event.ParentSession), cmp.Or(session.Role, entry.Event.Role)
		if r.Orphan(i) {
			session.OrphanSpans++
		}
		// An end may come from another session than its step's, which need not have been met yet.
		span := r.Entries[owner].Agent
		r.count(find(r.agentID(owner), span, owner), i)
	}
	root := run.None
	for _, i := range r.Downward {
		if r.Entries[i].Within == run.None {
			root = i
		}
		if r.Entries[i].Agent == i && r.AgentAbove(i) == run.None {
			byID[r.id(i)].Orphan = r.Orphan(root)
		}
	}
	slices.SortStableFunc(agents, func(a, b *agent) int { return cmp.Compare(a.From, b.From) })
	return agents
}

func (r reading) newAgent(id string, span, first int) *agent {
	e := r.Entries[first].Event
	a := &agent{Agent: Agent{ID: id, SessionID: e.Session, Name: e.Source}, span: span, first: first}
	a.From, a.To, a.firstFailure = math.MaxInt64, math.MinInt64, math.MaxInt
	if span != run.None {
		a.Name, a.Cycle, a.first = r.AgentName(span), r.Entries[span].OnCycle, span
		a.Parent = cmp.Or(r.id(r.AgentAbove(span)), e.Session)
	}
	return a
}

func (r reading) count(a *agent, i int) {
	entry := &r.Entries[i]
	a.EventCount++
	if !entry.Event.Log {
		if r.Entries[a.first].Event.Log { // which may be from another service
			a.first, a.Name = i, entry.Event.Source
		}
		a.From, a.To = min(a.From, entry.From), max(a.To, entry.To)
	}
	if entry.Counted {
		a.Tally.Add(*entry.Event.Usage)
	}
	if r.beginsFailure(i) && !r.Failures[entry.Failure].Block {
		a.FailureCount, a.firstFailure = a.FailureCount+1, min(a.firstFailure, entry.Failure)
	}
	a.holdsCause = a.holdsCause || r.Cause != nil && r.Cause.Top == i
	a.holdsInterrupt = a.holdsInterrupt || entry.Event.Interrupted
}

// takeIn adds an agent that is directly below. A session's time is its own, but spans are part of the session that holds them.
func (a *agent) takeIn(below *agent) {
	a.FailureCount, a.firstFailure = a.FailureCount+below.FailureCount, min(a.firstFailure, below.firstFailure)
	if below.span != run.None {
		a.From, a.To = min(a.From, below.From), max(a.To, below.To)
		a.holdsCause, a.holdsInterrupt = a.holdsCause || below.holdsCause, a.holdsInterrupt || below.holdsInterrupt
	}
}

func (r reading) finish(a *agent, silence time.Duration) Agent {
	if a.From > a.To { // it has only log records, or ends of other sessions' steps
		a.From, a.To = r.Entries[a.first].From, r.Entries[a.first].From
	}
	a.StartedAt, a.DurationMS = run.Timestamp(a.From), run.Milliseconds(a.To-a.From)
	a.Status, a.Usage = r.agentStatus(a, silence), r.total(a.Tally)
	if a.FailureCount > 0 {
		a.FirstFailure = r.id(r.FailedEvent(r.Failures[a.firstFailure].Origin))
	}
	if step := r.parents[r.owners[a.first]]; step != run.None && r.agentID(step) == a.Parent {
		a.ParentStep = r.id(step)
	}
	return a.Agent
}

// agentStatus reads a session as a run of its own. An agent's span has the run's
// status if the reason for that lies within it, since a crash may leave the span OK.
func (r reading) agentStatus(a *agent, silence time.Duration) run.Status {
	whole := r.After(silence)
	switch {
	case len(a.events) == len(r.Entries):
		return whole
	case a.span == run.None:
		return run.Read(a.events).After(silence)
	case r.Entries[a.span].Failure != run.None:
		return run.Failed
	case r.Entries[a.span].Open(), whole == run.Failed && a.holdsCause, whole == run.Waiting && a.holdsInterrupt:
		return whole
	}
	return run.Completed
}
