package run

import (
	"cmp"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

// amend returns an entry's event to be changed. That is a copy: the caller's events stay as they are.
func (r *Run) amend(i int) *facts.Event {
	if entry := &r.Entries[i]; entry.Event == r.sent[i] {
		entry.Event = new(*entry.Event)
	}
	return r.Entries[i].Event
}

// amendAll adds to each event what only those around it show.
func (r *Run) amendAll() {
	for _, i := range slices.Backward(r.Downward) {
		entry := &r.Entries[i]
		if entry.Within == None {
			continue
		}
		switch e, outer := entry.Event, &r.Entries[entry.Within]; {
		case e.Log:
			r.addLogged(entry.Within, e)
		case e.Part && entry.Kind != "" && outer.Event.Span:
			r.endWhole(entry.Within, i)
		case e.Part && outer.End == i+1:
			r.blockTask(outer.End, e)
		case e.Node && e.Span && outer.Kind == facts.KindChain:
			r.makeGraph(entry.Within)
		case entry.Kind == facts.KindTask && outer.Kind == facts.KindHandoff:
			r.excuseHandoff(entry.Within, i)
			r.nameNativeGraph(i)
		}
	}
	r.excuseCancelled()
	r.nameModels()
	r.findWaitingTools()
	r.timeLoggedCalls()
}

// addLogged gives a tool the arguments that only its log record has.
func (r *Run) addLogged(step int, log *facts.Event) {
	if log.Arguments != 0 && log.CallID == r.Entries[step].Event.CallID {
		r.amend(step).Arguments = log.Arguments
	}
}

// endWhole lets a tool end as its permission or its execution did.
func (r *Run) endWhole(whole, part int) {
	e := r.Entries[part].Event
	r.Entries[part].Repeat = e.Logged
	if !e.Failed && !e.Blocked {
		return
	}
	if w := r.amend(whole); !w.Blocked {
		w.Failed, w.Blocked, w.Answer = e.Failed, e.Blocked, false
		w.Error, w.ErrorType, w.Policy, w.Reason = cmp.Or(e.Error, w.Error), e.ErrorType, e.Policy, e.Reason
	}
	e = r.amend(part)
	e.Failed, e.Blocked = false, false
}

// blockTask ends a task with the block that came just before its end.
func (r *Run) blockTask(end int, block *facts.Event) {
	e := r.amend(end)
	e.Failed, e.Blocked, e.Policy, e.Reason = false, true, block.Policy, block.Reason
}

// excuseCancelled takes no step for a failure that was cancelled because of another, which then ended a step around it.
func (r *Run) excuseCancelled() {
	if !slices.ContainsFunc(r.sent, func(e *facts.Event) bool { return e.Cancelled }) {
		return
	}
	ended := make([]bool, len(r.Entries)+1)
	for _, i := range r.Downward {
		e, outerEnded := r.failing(i), ended[r.around(i)]
		ended[i] = outerEnded || e != nil && !e.Cancelled
		if e != nil && e.Cancelled && outerEnded {
			r.amend(r.FailedEvent(i)).Failed = false
		}
	}
}

// makeGraph takes the span that holds a graph's nodes as an agent, unless it turns out to hold only other agents.
func (r *Run) makeGraph(i int) {
	entry, e := &r.Entries[i], r.amend(i)
	entry.Kind, e.Kind, e.Groups, e.Agent = facts.KindAgent, facts.KindAgent, true, entry.Name
}

// excuseHandoff drops a failure that a handoff only copies from its task, if that was no failure but control flow.
func (r *Run) excuseHandoff(handoff, task int) {
	end, inner := r.Ending(handoff), r.Ending(task)
	if end != nil && inner != nil && end.Failed && end.Error == "" && inner.Type == aep.TaskFailed && !inner.Failed && !inner.Blocked {
		r.amend(r.Entries[handoff].End).Failed = false
	}
}

// nameGraph calls a graph that has no name after the node or the tool that runs it.
func (r *Run) nameGraph(i int) {
	entry := &r.Entries[i]
	if entry.Name != dialect.UnnamedGraph || entry.Within == None {
		return
	}
	if outer := &r.Entries[entry.Within]; outer.Event.Node || outer.Kind == facts.KindTool || outer.Event.Groups {
		entry.Name = outer.Name
		r.amend(i).Agent = outer.Name
	}
}

// nameNativeGraph does the same for the graph around a node's task. The AEP SDK calls one that a tool runs "tools".
func (r *Run) nameNativeGraph(node int) {
	var around [4]int // the handoff to the node, the graph, the handoff to that, and the tool
	for n, i := 0, node; n < len(around); n++ {
		i = r.Entries[i].Within
		if i == None {
			return
		}
		around[n] = i
	}
	graph, handoff, tool := &r.Entries[around[1]], &r.Entries[around[2]], &r.Entries[around[3]]
	if !graph.Event.Node || graph.Name == r.Entries[node].Name || tool.Kind != facts.KindTool {
		return
	}
	g, h := r.amend(around[1]), r.amend(around[2])
	g.Node, h.Node = false, false
	g.Agent, h.ToAgent, graph.Name, handoff.Name = tool.Name, tool.Name, tool.Name, tool.Name
}

// nameModels gives usage that names no model that of the nearest span around it, or else of the calls that it sums.
func (r *Run) nameModels() {
	lacks := func(entry Entry) bool {
		e := entry.Event
		return e.Span && e.Model == "" && (e.Usage != nil || e.Kind == facts.KindModel)
	}
	if !slices.ContainsFunc(r.Entries, lacks) {
		return
	}
	const several = "\x00"
	inside, around := make([]string, len(r.Entries)), make([]string, len(r.Entries))
	for _, i := range slices.Backward(r.Downward) {
		if within, model := r.Entries[i].Within, cmp.Or(inside[i], r.Entries[i].Event.Model); within != None && model != "" {
			if inside[within] != "" && inside[within] != model {
				model = several
			}
			inside[within] = model
		}
	}
	for _, i := range r.Downward {
		entry := &r.Entries[i]
		// What a tool calls is not its caller's model.
		if around[i] = entry.Event.Model; around[i] == "" && entry.Within != None && entry.Kind != facts.KindTool {
			around[i] = around[entry.Within]
		}
		if model := cmp.Or(inside[i], around[i]); lacks(*entry) && model != "" && model != several {
			r.setModel(i, model)
		}
	}
}

func (r *Run) setModel(i int, model string) {
	e := r.amend(i)
	e.Model = model
	if e.Usage != nil {
		e.Usage = new(*e.Usage)
		e.Usage.Model = model
	}
	if r.Entries[i].Kind == facts.KindModel {
		r.Entries[i].Name = model
	}
}

// findWaitingTools takes a tool with no result, and no model call after it, as one that did not run.
func (r *Run) findWaitingTools() {
	var last []int
	for i := range slices.Backward(r.Entries) {
		switch e := r.Entries[i].Event; {
		case e.MayWait:
			last = append(last, i)
		case e.Kind == facts.KindModel && !e.Asks: // the sender keeps all content back
			return
		case e.Kind == facts.KindModel:
			for _, tool := range last {
				r.amend(tool).Interrupted = true
			}
			return
		}
	}
}

// timeLoggedCalls begins a call whose record has only its tokens where its request began, as Codex logs the two apart.
func (r *Run) timeLoggedCalls() {
	request := None
	for i := range r.Entries {
		switch entry := &r.Entries[i]; {
		case entry.Event.Log && entry.Event.HasDuration:
			request = i
		case entry.Event.Logged && entry.Kind == facts.KindModel:
			if request != None && !entry.Event.HasDuration {
				start, e := r.Entries[request].Event.Start(), r.amend(i)
				entry.From, e.Duration, e.HasDuration = start.UnixMicro(), e.Time.Sub(start), true
			}
			request = None
		}
	}
}
