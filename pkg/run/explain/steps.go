package explain

import (
	"cmp"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/tree"
)

// The kinds of native steps. A span has its own kind.
const (
	kindTask    = "task"
	kindHandoff = "handoff"
)

var (
	startKinds = map[aep.Type]string{aep.TaskCreated: kindTask, aep.ToolCalled: facts.KindTool, aep.HandoffStarted: kindHandoff}
	endKinds   = map[aep.Type]string{aep.TaskCompleted: kindTask, aep.TaskFailed: kindTask, aep.ToolResult: facts.KindTool, aep.HandoffCompleted: kindHandoff}
)

// step is something that takes time: a span, a start with its end, or either
// without the other. It is kept at the place of its first event, its head.
type step struct {
	// kind is "" at a place that is no head.
	kind, name string
	// end is the event that ends it, or tree.None.
	end int
	// from and to are in Unix microseconds. They are set for every event.
	from, to int64
}

// steps is a trace with its steps. Each slice has an entry for each event.
type steps struct {
	*run.Trace
	steps []step
	// starts has the start that an event ends, or tree.None.
	starts []int
	// containers has the step that each event happened within, or tree.None.
	containers []int
	// downward lists the events, each after its container.
	downward []int
}

func newRun(t *run.Trace) *steps {
	n := len(t.Events)
	r := &steps{Trace: t, steps: make([]step, n), starts: make([]int, n), containers: make([]int, n), downward: make([]int, 0, n)}
	for i := range n {
		r.starts[i], r.steps[i].end = tree.None, tree.None
	}
	r.pairByCause()
	r.pairByOrder()
	r.pairRefusals()
	for i := range n {
		r.describe(i)
	}
	r.nest()
	return r
}

// head is where the step that an event ends is kept, or else the event itself.
func (r *steps) head(i int) int {
	if r.starts[i] != tree.None {
		return r.starts[i]
	}
	return i
}

func (r *steps) kindIn(kinds map[aep.Type]string, i int) string {
	if i == tree.None || r.Events[i].Span {
		return ""
	}
	return kinds[r.Events[i].Type]
}

// pair lets a later end replace an earlier one.
func (r *steps) pair(start, end int) { r.starts[end], r.steps[start].end = start, end }

// pairByCause leaves out an end that names another step than its cause does. With
// calls side by side, a sender that chains its events gives such causes.
func (r *steps) pairByCause() {
	for i, cause := range r.Causes {
		if kind := r.kindIn(endKinds, i); kind != "" && kind == r.kindIn(startKinds, cause) {
			if a, b := r.Events[i].Tool, r.Events[cause].Tool; a == b || a == "" || b == "" {
				r.pair(cause, i)
			}
		}
	}
}

// pairByOrder serves senders that give no causes, or make each event the cause
// of the next. An end takes its session's latest open start of the same kind and
// name, or failing that of the same kind.
func (r *steps) pairByOrder() {
	type key struct {
		session, kind, name string
		named               bool
	}
	open := map[key][]int{}
	for i := range r.Events {
		e, starts, ends := &r.Events[i], r.kindIn(startKinds, i), r.kindIn(endKinds, i)
		kind := cmp.Or(starts, ends)
		if kind == "" || r.steps[i].end != tree.None || r.starts[i] != tree.None {
			continue
		}
		for _, k := range []key{{e.Session, kind, nameOf(e, kind), true}, {e.Session, kind, "", false}} {
			if starts != "" {
				open[k] = append(open[k], i)
			} else if r.starts[i] == tree.None {
				if open[k] = r.dropEnded(open[k]); len(open[k]) > 0 && r.mayEnd(open[k][len(open[k])-1], i, kind) {
					r.pair(open[k][len(open[k])-1], i)
				}
			}
		}
	}
}

// mayEnd is false if the two name different tools or agents. A task's end often has words of its own.
func (r *steps) mayEnd(start, end int, kind string) bool {
	a, b := nameOf(&r.Events[start], kind), nameOf(&r.Events[end], kind)
	return kind == kindTask || a == b || a == "" || b == ""
}

func (r *steps) dropEnded(open []int) []int {
	for len(open) > 0 && r.steps[open[len(open)-1]].end != tree.None {
		open = open[:len(open)-1]
	}
	return open
}

// pairRefusals takes an error or a block as the answer to a call that has no other.
func (r *steps) pairRefusals() {
	for i, cause := range r.Causes {
		if e := &r.Events[i]; !e.Span && (e.Type == aep.ErrorRaised || e.Type == aep.PolicyBlocked) && r.awaitsAnswer(cause) {
			r.pair(cause, i)
		}
	}
}

func (r *steps) awaitsAnswer(i int) bool {
	kind := r.kindIn(startKinds, i)
	return kind != "" && kind != kindTask && r.steps[i].end == tree.None
}

func nameOf(e *facts.Event, kind string) string {
	switch {
	case kind == facts.KindTool:
		return e.Tool
	case kind == kindHandoff:
		return e.ToAgent
	case kind == facts.KindAgent:
		return e.Agent
	case kind == facts.KindModel:
		return e.Model
	case e.Task == "" && e.Workload != nil:
		return e.Workload.Node.Name
	}
	return e.Task
}

func (r *steps) describe(i int) {
	e, s := &r.Events[i], &r.steps[i]
	s.from, s.to = e.Time.UnixMicro(), e.Time.UnixMicro()
	switch {
	case e.Span || r.starts[i] == tree.None && endKinds[e.Type] != "":
		if s.kind = endKinds[e.Type]; e.Span {
			s.kind = cmp.Or(e.Kind, "other")
		}
		s.end, s.from = i, e.Start().UnixMicro()
	case startKinds[e.Type] != "":
		s.kind = startKinds[e.Type]
	default:
		return
	}
	if s.name = nameOf(e, s.kind); s.end != tree.None {
		end := &r.Events[s.end]
		if s.to = max(s.from, end.Time.UnixMicro()); s.kind == facts.KindTool && !e.Span && (end.Kind == facts.KindModel || end.Model != "") {
			s.kind, s.name = facts.KindModel, cmp.Or(nameOf(end, facts.KindModel), s.name)
		}
		s.name = cmp.Or(s.name, nameOf(end, s.kind))
	}
	s.name = cmp.Or(s.name, e.Subject)
}

// nest puts what a start causes within its step, and what an end causes beside it.
func (r *steps) nest() {
	above := r.above()
	forest := tree.New(above)
	effectsIn := make([]int, len(above))
	for walk := range forest.Walk {
		if walk.Leave {
			continue
		}
		i, s := walk.Node, &r.steps[walk.Node]
		if r.downward, r.containers[i] = append(r.downward, i), tree.None; !forest.IsRoot(i) {
			r.containers[i] = effectsIn[above[i]]
		}
		switch effectsIn[i] = r.containers[i]; {
		case r.starts[i] != tree.None && !forest.IsRoot(i):
			r.containers[i], effectsIn[i] = r.starts[i], r.containers[r.starts[i]]
		case s.kind == facts.KindTool && s.end == tree.None: // the agent went on without it
		case r.Events[i].Span || startKinds[r.Events[i].Type] != "":
			effectsIn[i] = i
		}
	}
}

// above hangs an end from its start, and any other event from its cause. One that
// has none hangs from the latest task of its session that had not ended by then.
func (r *steps) above() []int {
	above, tasks := make([]int, len(r.Events)), map[string][]int{}
	for i := range r.Events {
		e := &r.Events[i]
		switch above[i] = r.Causes[i]; {
		case r.starts[i] != tree.None:
			above[i] = r.starts[i]
		case r.Parents[i] != tree.None:
			above[i] = r.Parents[i]
		case above[i] == tree.None && !e.Span:
			open := tasks[e.Session]
			for len(open) > 0 && r.steps[open[len(open)-1]].end != tree.None && r.steps[open[len(open)-1]].end < i {
				open = open[:len(open)-1]
			}
			if tasks[e.Session] = open; len(open) > 0 {
				above[i] = open[len(open)-1]
			}
		}
		if r.kindIn(startKinds, i) == kindTask {
			tasks[e.Session] = append(tasks[e.Session], i)
		}
	}
	return above
}
