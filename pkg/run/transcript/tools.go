package transcript

import (
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
)

// ToolUses returns the tools that were called on the user's behalf in this run, whether or not they have steps of their own.
func (s *Said) ToolUses() (uses []aep.ToolUse) {
	var t Transcript
	for _, m := range s.History() {
		t.add(m, &Call{})
	}
	// open has the calls of uses that have no result yet.
	var open []aep.ToolCall
	for _, m := range t.Turn(s) {
		for _, call := range m.ToolCalls {
			uses, open = append(uses, aep.ToolUse{Name: call.Name, Arguments: call.Arguments}), append(open, call)
		}
		if m.Role != messages.Tool {
			continue
		}
		at := slices.IndexFunc(open, func(call aep.ToolCall) bool { return call.ID == m.ToolCallID && call.Name == m.ToolName })
		if at < 0 { // it was asked for in the run that this one resumes
			at, uses, open = len(uses), append(uses, aep.ToolUse{Name: m.ToolName, Arguments: s.argumentsOf(m.StepID)}), append(open, aep.ToolCall{})
		}
		uses[at].Result, uses[at].Error, open[at] = m.Text, m.Error, aep.ToolCall{}
	}
	return uses
}

func (s *Said) argumentsOf(step string) string {
	for _, call := range s.Calls {
		if call.StepID == step {
			return call.Arguments
		}
	}
	return ""
}
