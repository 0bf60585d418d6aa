// Package transcript owns what was said across the calls of a run, and across the runs of a conversation.
//
// Each model call is sent the history again, whole, trimmed or summarised. calls.go reads a run's calls, transcript.go
// puts each message down once, and history.go tells what in a history is new.
package transcript

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
)

// Transcript follows a conversation. Of earlier turns it keeps only hashes, and the last calls of tools. The zero value is at the start.
type Transcript struct {
	// places has where the messages of each key stand in the conversation, which has count of them.
	places map[key][]int
	count  int
	// afterReply is the place that follows the assistant's last message.
	afterReply int
	// requests are the tools that the assistant last asked for.
	requests []request

	turn []aep.Message
}

// request is a call of a tool.
type request struct {
	aep.ToolCall
	// result is the place of its result, or -1.
	result int
	// ran and shown say that the tool's own step has been met, and that a model's input has had its result.
	ran, shown bool
}

func notRun(r *request) bool { return !r.ran }

// Turn takes the conversation's next run, and returns the messages that it adds.
func (t *Transcript) Turn(said *Said) []aep.Message {
	t.turn = nil
	calls := withUser(said.Calls)
	if said.Question != "" && !slices.ContainsFunc(calls, func(c *Call) bool { return holds(c.Input, said.Question) }) {
		t.add(messages.Message{Role: messages.User, Text: said.Question}, &Call{})
	}
	for _, call := range calls {
		if call.Kind != facts.KindModel {
			t.addTool(call)
			continue
		}
		t.addHistory(call)
		t.addReply(call)
	}
	if said.Answer != "" && !t.endsWith(said.Answer) {
		t.add(messages.Message{Role: messages.Assistant, Text: said.Answer}, &Call{})
	}
	return t.turn
}

// withUser leaves out the calls that are no part of the talk with the user. Where a sub-agent's are not within
// its tool, they are known by their place: between a request for tools, and the call that is given their results.
func withUser(all []Call) (calls []*Call) {
	follows := make([]key, len(all))
	for i, call := range all {
		if reply := lastReply(call.Input); reply >= 0 && !call.Delegated {
			follows[i] = keysOf(call.Input[reply])[0]
		}
	}
	resumes := 0
	var aside Transcript
	for i := range all {
		call := &all[i]
		reply := lastReply(call.Output)
		switch {
		case call.Delegated:
			continue
		case i < resumes && call.Kind == facts.KindModel:
			aside.addReply(call)
			continue
		case i < resumes && aside.requestFor(call.CallID, call.Tool, call.Arguments, notRun) != nil:
			aside.addTool(call)
			continue
		case reply >= 0 && call.Output[reply].ToolCalls != nil:
			keys := keysOf(call.Output[reply])
			resumes, aside = i+1+slices.IndexFunc(follows[i+1:], func(k key) bool { return slices.Contains(keys, k) }), Transcript{}
		}
		calls = append(calls, call)
	}
	return calls
}

// addReply puts down a model's reply.
func (t *Transcript) addReply(call *Call) {
	for _, m := range call.Output {
		t.add(m, call)
	}
}

func holds(some []messages.Message, question string) bool {
	return slices.ContainsFunc(some, func(m messages.Message) bool { return m.Role == messages.User && strings.Contains(m.Text, question) })
}

// endsWith reports whether the last words of the turn are the answer, or a model's longer form of it.
func (t *Transcript) endsWith(answer string) bool {
	for _, m := range slices.Backward(t.turn) {
		if m.Role == messages.Assistant && m.Text != "" {
			return strings.Contains(m.Text, answer) || Canonical(m.Text) == Canonical(answer)
		}
	}
	return false
}

func (t *Transcript) add(m messages.Message, from *Call) {
	if t.places == nil {
		t.places = map[key][]int{}
	}
	for _, k := range keysOf(m) {
		t.places[k] = append(t.places[k], t.count)
	}
	t.count++
	if m.Role == messages.Assistant {
		t.afterReply, t.requests = t.count, nil
		for _, call := range m.ToolCalls {
			t.requests = append(t.requests, request{ToolCall: call, result: -1})
		}
	}
	said := Public(m)
	said.StepID, said.Agent = from.StepID, from.Agent
	t.turn = append(t.turn, said)
}

// Public gives a message in the form of the API.
func Public(m messages.Message) aep.Message {
	return aep.Message{Role: m.Role, Text: m.Text, Thinking: m.Thinking, Images: m.Images, ToolCalls: m.ToolCalls, ToolCallID: m.ToolCallID, ToolName: m.ToolName}
}

// addTool puts down a tool's result, and its call too if no model was seen to ask for it.
func (t *Transcript) addTool(call *Call) {
	if call.Tool == "" {
		return
	}
	asked := t.requestFor(call.CallID, call.Tool, call.Arguments, notRun)
	if asked == nil {
		others := t.requests
		t.add(messages.Message{Role: messages.Assistant, ToolCalls: []aep.ToolCall{{ID: call.CallID, Name: call.Tool, Arguments: call.Arguments}}}, call)
		t.requests = append(others, t.requests...)
		asked = &t.requests[len(t.requests)-1]
	}
	if call.Ended {
		asked.ran = true
		t.addResult(asked, messages.Message{Text: call.Result}, call)
		t.turn[len(t.turn)-1].Error = call.Error
	}
}

func (t *Transcript) addResult(to *request, m messages.Message, from *Call) {
	m.Role, m.ToolCallID, m.ToolName = messages.Tool, to.ID, to.Name
	to.result = t.count
	t.add(m, from)
}

// requestFor finds the call that a result answers: by its id, or else by the tool and its arguments, or else by the tool alone.
func (t *Transcript) requestFor(id, tool, arguments string, open func(*request) bool) *request {
	// A client puts a prefix on the tools of an MCP server.
	named := func(r *request) bool { return strings.HasSuffix(r.Name, tool) || strings.HasSuffix(tool, r.Name) }
	arguments = Canonical(cmp.Or(arguments, "{}"))
	for _, fits := range []func(*request) bool{
		func(r *request) bool { return id != "" && r.ID == id },
		func(r *request) bool { return named(r) && Canonical(r.Arguments) == arguments },
		named,
	} {
		for i := range t.requests {
			if r := &t.requests[i]; open(r) && fits(r) {
				return r
			}
		}
	}
	return nil
}
