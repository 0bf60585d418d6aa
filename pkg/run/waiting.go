package run

import (
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

// interrupted reports whether the run was handed to a person, and has not gone on since.
func (r *Run) interrupted() bool {
	last := None
	for i := range r.Entries {
		if r.Entries[i].Event.Interrupted {
			last = i
		}
	}
	if last == None {
		return false
	}
	// The steps around an interrupt end as if all were well, and those beside it run to their ends.
	around := make([]bool, len(r.Entries)+1)
	for i := last; i != None; i = r.Entries[i].Within {
		around[i] = true
	}
	around[len(r.Entries)] = true
	asked, endsStep := r.ended(last), r.Entries[r.Entries[last].Head].Kind != ""
	goesOn := make([]bool, len(r.Entries)+1)
	for _, i := range slices.Backward(r.Downward) {
		entry := &r.Entries[i]
		switch {
		case around[i] && !endsStep && entry.Kind == facts.KindTask && entry.Within == None && r.didWork(i):
			return false
		case around[i]:
		case !goesOn[i] && !r.movesOn(i, endsStep):
		case around[r.around(i)] && r.began(i).after(asked):
			return false
		default:
			goesOn[r.around(i)] = true
		}
	}
	return true
}

// movesOn reports whether a step shows that a run is at work. After a step that was
// interrupted, a tool does not: its model asked for both at once.
func (r *Run) movesOn(i int, afterStep bool) bool {
	entry := &r.Entries[i]
	isBusy := r.didWork(i) || entry.Kind == facts.KindModel || isNative(entry.Event) && entry.Open()
	switch {
	case !isBusy || !afterStep:
		return isBusy
	case entry.Kind == facts.KindTask:
		return entry.Event.Task != "tools"
	}
	return entry.Kind == facts.KindModel || entry.Kind == facts.KindAgent
}

// agentWantingTools returns the outermost agent if it ended by asking for tools, or None.
func (r *Run) agentWantingTools() int {
	agent := r.outermostOf(func(i int) bool { return r.Entries[i].Agent == i })
	if agent == None || !r.Entries[agent].Event.WantsTools {
		return None
	}
	return agent
}

// CutShort reports whether the run completed before its model had seen the last results of its tools.
// The AI SDK ends so both at a step limit and on purpose, and does not say which.
func (r *Run) CutShort() bool { return r.Status == Completed && r.agentWantingTools() != None }

// leftToCaller reports whether the outermost agent ended by asking for tools that it did not run,
// as the AI SDK does with those that need approval or run in the browser.
func (r *Run) leftToCaller() bool {
	agent := r.agentWantingTools()
	if agent == None {
		return false
	}
	call, tool := never, never
	for i := range r.Entries {
		switch entry := &r.Entries[i]; {
		case entry.Agent != agent:
		case entry.Kind == facts.KindModel:
			call = later(call, r.began(i))
		case entry.Kind == facts.KindTool || entry.Kind == facts.KindHandoff:
			tool = later(tool, r.began(i))
		}
	}
	return call.after(tool)
}
