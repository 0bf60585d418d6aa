package run

import (
	"cmp"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

// maxAsked bounds the events that are asked for the run's input or output, since reading messages is costly.
const maxAsked = 6

// input is asked of the outermost steps first, and among equals of the first.
func (r *Run) input() (text string, source int) {
	return r.said(func(a, b *Entry) int { return cmp.Compare(a.From, b.From) },
		func(i int) bool { return r.Entries[i].Event.Asks }, (*facts.Event).Asked)
}

// output is asked of the outermost steps first, and among equals of the last.
func (r *Run) output() (text string, source int) {
	if r.Status != Completed && r.IfSilent != Completed {
		return "", None
	}
	return r.said(func(a, b *Entry) int { return cmp.Compare(b.To, a.To) },
		func(i int) bool { return r.Entries[i].Event.Answer }, (*facts.Event).Answered)
}

// speech is an event that may say what the user asked or was told. Lower figures are likelier.
type speech struct {
	event, step int
	// agents counts those between the step and the user, and rank goes by the kind of step.
	agents, rank int
}

// said returns the first text that the likeliest steps give, by their starts, ends or log records.
func (r *Run) said(order func(a, b *Entry) int, mayHave func(i int) bool, read func(*facts.Event) string) (text string, source int) {
	var candidates []speech
	agents := r.agentsAround()
	for i := range r.Entries {
		if !mayHave(i) {
			continue
		}
		s := speech{event: i, step: r.Entries[i].Head}
		if entry := &r.Entries[i]; entry.Event.Log && entry.Within != None {
			s.step = entry.Within
			if r.Entries[s.step].Kind == facts.KindOther && entry.Agent != None { // as Codex logs its prompt
				s.step = entry.Agent
			}
		}
		if r.weigh(&s, agents[s.step]) {
			candidates = append(candidates, s)
		}
	}
	slices.SortFunc(candidates, func(a, b speech) int {
		x, y := &r.Entries[a.step], &r.Entries[b.step]
		if x.Event.Log && y.Event.Log { // the last prompt of a conversation, and its last reply
			return b.event - a.event
		}
		// A step's own word comes before that of its records, and a later record before an earlier.
		return cmp.Or(a.agents-b.agents, a.rank-b.rank, order(x, y), a.step-b.step, r.recordOrder(a.event)-r.recordOrder(b.event))
	})
	for _, c := range candidates[:min(len(candidates), maxAsked)] {
		if text := read(r.Entries[c.event].Event); text != "" {
			return text, c.event
		}
	}
	return "", None
}

func (r *Run) recordOrder(i int) int {
	if r.Entries[i].Event.Log {
		return 2*len(r.Entries) - i
	}
	return i
}

// weigh reports whether a step is of a kind that speaks with the user.
func (r *Run) weigh(s *speech, agents int) bool {
	const root, agent, model = 1, 2, 3
	switch entry := &r.Entries[s.step]; {
	case entry.Event.Log:
		return entry.Event.Cause == ""
	case entry.Event.Logged:
		return false
	case entry.Kind != "" && entry.Within == None && !r.Orphan(s.step):
		s.rank = root
	case entry.Kind == facts.KindAgent || entry.Agent == s.step || entry.Kind == facts.KindTask || entry.Kind == facts.KindChain && entry.Event.Groups:
		s.agents, s.rank = agents, agent
		if entry.Kind == facts.KindAgent && entry.Agent != s.step { // a second span of one agent
			s.agents--
		}
	case entry.Kind == facts.KindModel:
		s.agents, s.rank = max(agents-1, 0), model // with the agent that made it
	default:
		return false
	}
	return true
}

// agentsAround counts, for each entry, the agents, tools and sessions that it is within.
func (r *Run) agentsAround() []int {
	agents := make([]int, len(r.Entries))
	for _, i := range r.Downward {
		entry := &r.Entries[i]
		if entry.Within == None {
			continue
		}
		agents[i] = agents[entry.Within]
		if outer := &r.Entries[entry.Within]; outer.Agent == entry.Within || outer.Kind == facts.KindTool || outer.Event.Session != entry.Event.Session {
			agents[i]++
		}
	}
	return agents
}
