package run

import (
	"cmp"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/tree"
)

// nest puts each entry within a step: a span within its parent, and a native event within the
// step whose start caused it, or beside the one whose end did.
func (r *Run) nest() {
	within := make([]int, len(r.Entries))
	for i := range r.Entries {
		entry := &r.Entries[i]
		within[i] = None
		if entry.Head != i {
			within[i] = entry.Head
		} else if entry.Cause != None && r.Entries[entry.Cause].Event.Span {
			within[i] = entry.Cause
		}
	}
	if r.anyNative() {
		r.nestNative(within)
	}
	r.adopt(within)

	forest := tree.New(within)
	r.Downward = make([]int, 0, len(within))
	for step := range forest.Walk {
		if step.Leave {
			continue
		}
		i, entry := step.Node, &r.Entries[step.Node]
		r.Downward = append(r.Downward, i)
		entry.Within, entry.OnCycle = None, forest.OnCycle(i)
		if !forest.IsRoot(i) {
			entry.Within, entry.Depth = within[i], r.Entries[within[i]].Depth+1
		}
	}
}

func (r *Run) nestNative(within []int) {
	above, aboveSession := r.above()
	forest := tree.New(above)
	// effectsIn has, for each event, the step that holds what it causes.
	effectsIn := make([]int, len(above))
	for step := range forest.Walk {
		if step.Leave {
			continue
		}
		i, entry := step.Node, &r.Entries[step.Node]
		switch {
		case !isNative(entry.Event) || entry.Head != i:
		case !forest.IsRoot(i) && effectsIn[above[i]] != None:
			within[i] = effectsIn[above[i]]
		default:
			within[i] = aboveSession[i]
		}
		switch {
		case entry.Head != i && !forest.IsRoot(i):
			effectsIn[i] = within[entry.Head]
		case entry.Open() && entry.Kind != facts.KindTask && entry.Kind != facts.KindHandoff: // the agent went on without it
			effectsIn[i] = within[i]
		case entry.Event.Span || startKind(entry.Event) != "":
			effectsIn[i] = i
		default:
			effectsIn[i] = within[i]
		}
	}
}

// above hangs an end from its start, and any other event from its cause. One that has none
// hangs from the newest task of its session that had not ended by then. aboveSession
// has the task of the parent session that each event's session works for.
func (r *Run) above() (above, aboveSession []int) {
	above, aboveSession = make([]int, len(r.Entries)), make([]int, len(r.Entries))
	type session struct {
		parent   string
		open     []int
		someTask int
	}
	sessions := map[string]*session{}
	for i := range r.Entries {
		e := r.Entries[i].Event
		if sessions[e.Session] == nil {
			sessions[e.Session] = &session{someTask: None}
		}
		s := sessions[e.Session]
		if e.ParentSession != e.Session {
			s.parent = cmp.Or(s.parent, e.ParentSession)
		}
		if s.someTask == None && r.Entries[i].Kind == facts.KindTask {
			s.someTask = i
		}
	}
	openTask := func(s *session, at int) int {
		for len(s.open) > 0 {
			task := s.open[len(s.open)-1]
			if end := r.Entries[task].End; end == None || end > at {
				return task
			}
			s.open = s.open[:len(s.open)-1]
		}
		return None
	}
	for i := range r.Entries {
		entry := &r.Entries[i]
		s := sessions[entry.Event.Session]
		switch {
		case entry.Head != i:
			above[i] = entry.Head
		case entry.Cause != None || !isNative(entry.Event):
			above[i] = entry.Cause
		default:
			above[i] = openTask(s, i)
		}
		aboveSession[i] = None
		if parent := sessions[s.parent]; parent != nil && s.parent != "" {
			aboveSession[i] = openTask(parent, i)
			if aboveSession[i] == None {
				aboveSession[i] = parent.someTask
			}
		}
		if startKind(entry.Event) == facts.KindTask {
			s.open, s.someTask = append(s.open, i), i
		}
	}
	return above, aboveSession
}

// IsActivation reports whether an event stands for one whole run of a workload's node.
func IsActivation(e *facts.Event) bool {
	return e.Workload != nil && e.Workload.Node.Name != "" && (e.EndsTask() || isNative(e) && e.Type == aep.ToolResult)
}
