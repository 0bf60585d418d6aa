package transcript

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
)

// Said is all that was said in one run, whole.
type Said struct {
	// Question is what the user last asked, and Answer what completed the run.
	Question, Answer string
	// Calls are in the order in which they began.
	Calls []Call
	// Truncated is for the caller to set, if it gave only a part of the run.
	Truncated bool
}

// Call is a model call, a tool call or a handoff.
type Call struct {
	// Name is that of the model, the tool, or the agent that was given the work. Tool is set for a handoff that was made by one too.
	StepID, Kind, Name, Agent string
	Tool, CallID              string
	// Input and Output are a model's. Arguments and Result are those of any other.
	Input, Output     []messages.Message
	Arguments, Result string
	// Error is the failure or block that it was part of.
	Error string
	// PassedOn says that the Error began in another call, within this one.
	PassedOn bool
	// Ended is false while it runs, or waits for a person.
	Ended bool
	// Delegated says that it is the work of a tool or a sub-agent, which the user does not see.
	Delegated bool
	// Alongside says that it is a tool call that began while the tool call before it was running, within the same step.
	Alongside bool
}

// Read gives the words of a run. json returns one of its events as that is stored.
func Read(r *run.Run, json func(*facts.Event) []byte) *Said {
	said, delegated := new(Said), r.Delegated()
	if i := r.Question(); i != run.None {
		said.Question = messages.Find(json(r.Entries[i].Event)).Asked()
	}
	if i := r.Answer(); i != run.None {
		said.Answer = messages.Find(json(r.Entries[i].Event)).Answered()
	}
	calls := r.Calls()
	for n, i := range calls {
		var beside [][]byte
		for _, other := range r.Beside(i) {
			beside = append(beside, json(r.Entries[other].Event))
		}
		call := newCall(r, i, messages.Of(json(r.Entries[i].Event), beside...))
		call.Delegated, call.Alongside = delegated[i], n > 0 && sideBySide(r, calls[n-1], i)
		if failure := r.Entries[i].Failure; failure != run.None {
			origin := r.Failures[failure].Origin
			call.Error, call.PassedOn = r.Describe(&r.Failures[failure]), origin != i && slices.Contains(calls, origin)
		}
		said.Calls = append(said.Calls, call)
	}
	return said
}

func sideBySide(r *run.Run, earlier, later int) bool {
	a, b := &r.Entries[earlier], &r.Entries[later]
	return r.IsTool(earlier) && r.IsTool(later) && a.Within == b.Within && b.From < a.To
}

func newCall(r *run.Run, i int, m messages.Messages) Call {
	entry := &r.Entries[i]
	call := Call{
		StepID: entry.Event.ID, Kind: entry.Kind, Name: entry.Name, Agent: r.PlainAgentName(i),
		Tool: entry.Event.Tool, CallID: entry.Event.CallID, Ended: !entry.Open() && !r.Ending(i).Interrupted,
	}
	if r.IsTool(i) {
		call.Kind, call.Tool = facts.KindTool, entry.Name
	}
	m.Input, m.Output = slices.DeleteFunc(m.Input, isWithheld), slices.DeleteFunc(m.Output, isWithheld)
	if entry.Kind != facts.KindModel {
		call.Arguments, call.Result = lastText(m.Input), dialect.Unquoted(lastText(m.Output))
		return call
	}
	call.Input, call.Output = slices.DeleteFunc(m.Input, retellsHistory), m.Output
	return call
}

// isWithheld reports whether a message says nothing, or only that its text was kept back. A tool may well return nothing.
func isWithheld(m messages.Message) bool {
	return m.Role != messages.Tool && m.ToolCalls == nil && m.Images == nil && m.Thinking == "" && (m.Text == "" || dialect.IsWithheld(m.Text))
}

// retellsHistory finds what reads as the user's message and only repeats others: a list of messages that a sender's
// limit cut short, and the form in which Google's ADK tells one agent what another said.
func retellsHistory(m messages.Message) bool {
	isCut := strings.HasPrefix(m.Text, `[{"`) && strings.Contains(m.Text, `"role"`) && !jsontext.Value(m.Text).IsValid()
	return m.Role == messages.User && (isCut || strings.HasPrefix(m.Text, "For context:") && strings.Contains(m.Text, "\n["))
}

func lastText(some []messages.Message) string {
	if len(some) == 0 {
		return ""
	}
	return some[len(some)-1].Text
}

// History returns what the first model that answers the user was given before the question: its instructions and the earlier turns.
func (s *Said) History() []messages.Message {
	for _, call := range s.Calls {
		if !call.Delegated && len(call.Input) > 0 {
			if last := len(call.Input) - 1; call.Input[last].Role == messages.User {
				return call.Input[:last]
			}
			return call.Input
		}
	}
	return nil
}
