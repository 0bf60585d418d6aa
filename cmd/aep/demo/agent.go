package demo

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
)

type object = map[string]any

// agent writes one session's part of a round. Its events are those of the SDK's
// Task, Tool and Handoff, but on the script's clock, where those use the real one.
type agent struct {
	round                          *Round
	source, session, parent, trace string
	role                           aep.Role
	setting
	// cause is the event that started the step in hand.
	cause string
	now   time.Duration
}

// setting is whose a run is, and where it runs.
type setting struct{ user, conversation, environment, release string }

func (s setting) labels() map[string]string {
	labels := map[string]string{
		"env": "demo", "tags": "demo", "user_id": s.user, "conversation_id": s.conversation, "environment": s.environment, "release": s.release,
	}
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	return labels
}

func (r *Round) newAgent(name string, role aep.Role, in setting, now time.Duration) *agent {
	session := r.id("ses_"+strings.ReplaceAll(name, "-", "_")+"_", 8)
	return &agent{round: r, source: "agent://" + name, role: role, session: session, setting: in, now: now}
}

// newRun returns the first agent of a run.
func (r *Round) newRun(name string, role aep.Role, in setting, now time.Duration) *agent {
	a := r.newAgent(name, role, in, now)
	a.trace = r.id("trc_", 12)
	return a
}

func (r *Round) id(prefix string, digits int) string {
	return prefix + fmt.Sprintf("%016x", r.rand.Uint64())[:digits]
}

func pick[T any](a *agent, choices ...T) T { return choices[a.round.rand.IntN(len(choices))] }

// about returns a number within a fifth of n.
func (a *agent) about(n int) int { return n*4/5 + a.round.rand.IntN(n*2/5+1) }

func (a *agent) wait(ms int) { a.now += time.Duration(a.about(ms)) * time.Millisecond }

func encode(payload object) []byte {
	encoded, err := json.Marshal(payload, json.Deterministic(true))
	if err != nil {
		panic(err) // the scripts hold only literals
	}
	return encoded
}

func (a *agent) emit(eventType aep.Type, payload object) *aep.Event {
	a.wait(12)
	r := a.round
	r.cues = append(r.cues, cue{a.now, aep.Event{
		SpecVersion: aep.SpecVersion, ID: r.id("evt_", 16), Type: eventType, Source: a.source, Role: a.role,
		SessionID: a.session, ParentSessionID: a.parent, TraceID: a.trace, CausationID: a.cause,
		Labels: a.labels(), Payload: encode(payload),
	}})
	return &r.cues[len(r.cues)-1].event
}

// score judges the run as it now stands, unless the score names a conversation.
func (a *agent) score(s aep.Score) {
	s.ID = a.round.id("scr_", 16)
	if s.ConversationID == "" {
		s.TraceID = a.trace
	}
	a.round.scores = append(a.round.scores, scoreCue{a.now, s})
}

// step emits a start event, and the end event that work describes, which it returns.
func (a *agent) step(start aep.Type, payload object, work func() (aep.Type, object)) *aep.Event {
	outer := a.cause
	defer func() { a.cause = outer }()
	a.cause = a.emit(start, payload).ID
	began := a.now
	end, outcome := work()
	outcome["duration_ms"] = (a.now - began).Milliseconds()
	return a.emit(end, outcome)
}

// outcome adds to payload what a step gave: an error, or else a value under key.
func outcome(payload object, key string, value any) (_ object, failed bool) {
	if err, failed := value.(error); failed {
		payload["error"] = err.Error()
		return payload, true
	}
	if key != "" {
		payload[key] = value
	}
	return payload, false
}

// task runs work, which returns its result or an error.
func (a *agent) task(name string, work func() any) (result any) {
	a.step(aep.TaskCreated, object{"task": name}, func() (aep.Type, object) {
		result = work()
		payload, failed := outcome(object{"task": name}, "result", result)
		if failed {
			return aep.TaskFailed, payload
		}
		return aep.TaskCompleted, payload
	})
	return result
}

// tool takes about ms to give output, which may be an error.
func (a *agent) tool(name string, arguments object, ms int, output any) {
	a.step(aep.ToolCalled, object{"tool_name": name, "arguments": arguments}, func() (aep.Type, object) {
		a.wait(ms)
		payload, _ := outcome(object{"tool_name": name}, "output", output)
		return aep.ToolResult, payload
	})
}

type model struct {
	name, provider string
	msPerToken     int
}

var (
	mini   = model{"gpt-4o-mini", "openai", 11}
	sonnet = model{"claude-sonnet-4-5", "anthropic", 17}
)

func said(role, text string) object { return object{"role": role, "content": text} }

// ask calls a model with one message.
func (a *agent) ask(m model, tokens int, prompt, answer string) {
	a.complete(m, tokens, []object{said("user", prompt)}, said("assistant", answer))
}

// complete calls a model whose prompt, with instructions and documents, has about so many tokens.
func (a *agent) complete(m model, tokens int, prompt []object, answer object) {
	input, output := a.about(tokens), len(fmt.Sprint(answer))/4
	a.call(m, 400+input/10+output*m.msPerToken, object{
		"usage":          object{"input_tokens": input, "output_tokens": output, "cache_read_tokens": input / 2 / 1024 * 1024},
		"input_messages": prompt, "output_messages": []object{answer},
	})
}

func (a *agent) call(m model, ms int, result object) {
	a.step(aep.ToolCalled, object{"tool_name": "llm.chat", "arguments": object{"model": m.name}}, func() (aep.Type, object) {
		a.wait(ms)
		result["model"], result["provider"] = m.name, m.provider
		return aep.ToolResult, result
	}).Schema = otlp.SchemaModelCall
}

// handoff has a new sub-agent do a task.
func (a *agent) handoff(name, task string, work func(*agent) any) {
	sub := a.round.newAgent(name, aep.Subagent, a.setting, a.now)
	a.step(aep.HandoffStarted, object{"to_agent": sub.source, "task": task}, func() (aep.Type, object) {
		sub.trace, sub.parent, sub.cause, sub.now = a.trace, a.session, a.cause, a.now
		sub.wait(90)
		result := sub.task(task, func() any { return work(sub) })
		a.now = sub.now
		payload, _ := outcome(object{"to_agent": sub.source, "from_agent": sub.source}, "", result)
		return aep.HandoffCompleted, payload
	})
}

// together starts branches at the same moment, and goes on when the last has ended.
func (a *agent) together(branches ...func()) {
	start, end := a.now, a.now
	for _, branch := range branches {
		a.now = start
		branch()
		end = max(end, a.now)
	}
	a.now = end
}
