package run

import "github.com/aep-pipeline/aep-pipeline/pkg/run/facts"

// Question returns the entry that Summary.Input is the start of, or None.
func (r *Run) Question() int {
	_, source := r.input()
	return source
}

// Answer is Question for Summary.Output.
func (r *Run) Answer() int {
	_, source := r.output()
	return source
}

// Calls returns the model calls, tool calls and handoffs, in the order in which they began.
func (r *Run) Calls() []int {
	return r.byStart(func(i int) bool {
		kind := r.Entries[i].Kind
		return kind == facts.KindModel || kind == facts.KindHandoff || r.IsTool(i)
	})
}

// IsTool is true of a tool's step, and of an agent's that has the id of the call that started it.
func (r *Run) IsTool(i int) bool {
	entry := &r.Entries[i]
	return entry.Kind == facts.KindTool || entry.Kind == facts.KindAgent && entry.Event.CallID != "" && !entry.Event.Logged
}

// Delegated says of each entry whether it is work that reports to an agent, and not to the user.
func (r *Run) Delegated() []bool {
	delegated := make([]bool, len(r.Entries))
	for _, i := range r.Downward {
		entry := &r.Entries[i]
		if entry.Within == None {
			continue
		}
		outer := &r.Entries[entry.Within]
		delegated[i] = delegated[entry.Within] || r.IsTool(entry.Within) || outer.Event.Logged && outer.Agent == entry.Within ||
			outer.Kind == facts.KindHandoff && isNative(outer.Event) && !outer.Event.Node && !r.Entries[max(outer.Within, 0)].Event.Groups
	}
	return delegated
}
