package aep

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Task runs work as a task of the session in ctx: task.created, then
// task.completed with its result, or task.failed if it fails or panics.
func Task[T any](ctx context.Context, task string, work func(context.Context) (T, error)) (T, error) {
	ctx, step := StartTask(ctx, task)
	return during(step, func() (T, error) { return work(ctx) })
}

// Tool calls a tool between tool.called, with its arguments, and tool.result,
// with its output or error.
func Tool[A, T any](ctx context.Context, name string, arguments A, tool func(context.Context, A) (T, error)) (T, error) {
	ctx, step := StartTool(ctx, name, arguments)
	return during(step, func() (T, error) { return tool(ctx, arguments) })
}

// Handoff runs work as a Task of a sub-agent with the given source, in a session
// of its own, between handoff.started and handoff.completed.
func Handoff[T any](ctx context.Context, toAgent, task string, work func(context.Context) (T, error)) (T, error) {
	ctx, step := StartHandoff(ctx, toAgent, task)
	if s := scopeOf(ctx); s != nil {
		child := Agent{Source: toAgent, TraceID: s.agent.TraceID, Labels: s.agent.Labels}
		ctx = startSession(ctx, scope{emitter: s.emitter, agent: child, parent: s.agent.SessionID, cause: s.cause})
	}
	return during(step, func() (T, error) { return Task(ctx, task, work) })
}

// during ends step however work ends, and lets a panic go on.
func during[T any](step *Step, work func() (T, error)) (output T, err error) {
	if step == nil {
		return work()
	}
	err = errGoexit
	defer func() {
		if cause := recover(); cause != nil {
			step.End(nil, fmt.Errorf("panic: %v", cause))
			panic(cause)
		}
		step.End(output, err)
	}()
	return work()
}

var errGoexit = errors.New("its goroutine exited")

// Step is a task, tool call or handoff that has started, for code in which the
// start and the end are apart. A nil Step does nothing.
type Step struct {
	// scope's cause is the start event.
	scope scope
	// nameKey and name say, in both events, what the step is.
	nameKey, name string
	outputKey     string
	done, failed  Type
	started       time.Time
	ended         atomic.Bool
}

// StartTask emits task.created. What happens in the context it returns is caused by that event.
func StartTask(ctx context.Context, task string) (context.Context, *Step) {
	if scopeOf(ctx) == nil {
		return ctx, nil
	}
	step := &Step{nameKey: "task", name: task, outputKey: "result", done: TaskCompleted, failed: TaskFailed}
	return step.start(ctx, TaskCreated, step.payload())
}

// StartTool is StartTask for tool.called.
func StartTool(ctx context.Context, name string, arguments any) (context.Context, *Step) {
	if scopeOf(ctx) == nil {
		return ctx, nil
	}
	step := &Step{nameKey: "tool_name", name: name, outputKey: "output", done: ToolResult, failed: ToolResult}
	return step.start(ctx, ToolCalled, step.payload().value("arguments", arguments))
}

// StartHandoff is StartTask for handoff.started. To reach a sub-agent in another
// process, pass the context it returns to Inject.
func StartHandoff(ctx context.Context, toAgent, task string) (context.Context, *Step) {
	if scopeOf(ctx) == nil {
		return ctx, nil
	}
	step := &Step{nameKey: "to_agent", name: toAgent, done: HandoffCompleted, failed: HandoffCompleted}
	return step.start(ctx, HandoffStarted, step.payload().text("task", task))
}

func (s *Step) payload() payload { return newPayload().text(s.nameKey, s.name) }

func (s *Step) start(ctx context.Context, eventType Type, p payload) (context.Context, *Step) {
	s.scope = *scopeOf(ctx)
	s.scope.cause = s.scope.emit(eventType, p.close())
	s.started = time.Now()
	return context.WithValue(ctx, scopeKey{}, &s.scope), s
}

// End emits the step's end event, with err if there is one and otherwise with
// output. A handoff has no output: the sub-agent's task has. Only the first call counts.
func (s *Step) End(output any, err error) {
	if s == nil {
		return
	}
	if endedBefore := s.ended.Swap(true); endedBefore {
		return
	}
	eventType, p := s.done, s.payload().number("duration_ms", time.Since(s.started).Milliseconds())
	if s.done == HandoffCompleted {
		p = p.text("from_agent", s.name)
	}
	if err != nil {
		eventType, p = s.failed, p.text("error", fmt.Sprint(err)) // which survives a nil pointer in err
	} else if s.outputKey != "" && output != nil {
		p = p.value(s.outputKey, output)
	}
	s.scope.emit(eventType, p.close())
}

// Record emits any event in the session in ctx. A payload that does not encode
// as an object is sent as {"value": payload}.
func Record(ctx context.Context, eventType Type, payload any) {
	s := scopeOf(ctx)
	if s == nil {
		return
	}
	encoded := encodeValue(payload)
	switch jsontext.Value(encoded).Kind() {
	case '{':
	case 'n':
		encoded = newPayload().close()
	default:
		encoded = append(newPayload().name("value"), encoded...).close()
	}
	s.emit(eventType, encoded)
}

// RecordBlock emits policy.blocked: a policy stopped an action, for a reason.
func RecordBlock(ctx context.Context, policy, action, reason string) {
	if s := scopeOf(ctx); s != nil {
		s.emit(PolicyBlocked, newPayload().text("policy", policy).text("action_blocked", action).text("reason", reason).close())
	}
}

// RecordError emits error.raised, which ends no task. It ignores a nil error.
func RecordError(ctx context.Context, err error) {
	if s := scopeOf(ctx); s != nil && err != nil {
		s.emit(ErrorRaised, newPayload().text("error", fmt.Sprint(err)).close())
	}
}
