package blackbox

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/frameworks"
)

func TestStepsPairCallsAndFollowALiveRun(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	of := func(id, eventType string, at int, payload object) apitest.Event {
		return event(id).Of(eventType).At(minute(at)).With("payload", payload)
	}
	key.SendBatch([]apitest.Event{
		of("task", "task.created", 0, object{"task": "Compare"}),
		of("paris", "tool.called", 1, object{"tool_name": "weather", "call_id": "p"}),
		of("rain", "tool.result", 3, object{"call_id": "r", "error": "no such city"}),
		of("note", "memory.write", 4, object{}),
	})
	const shown = "steps.#.[id,end,parent,kind,status,duration_ms]"
	first := key.Read("/workflows/trc/steps")
	assert.Equal(t, `[["task","task","open",0],["paris","task","tool","open",0],["rain","task","tool","failed",0],["note","task","event","completed",0]]`, first.Raw(shown))

	key.SendBatch([]apitest.Event{
		of("rome", "tool.called", 2, object{"tool_name": "weather", "call_id": "r"}),
		of("sun", "tool.result", 5, object{"call_id": "p"}),
		of("done", "task.completed", 6, object{"result": "Paris"}),
	})
	for _, path := range []string{"/workflows/trc/steps", "/sessions/ses/steps"} {
		changes := key.Read(path + "?after=" + first.Text("version"))
		assert.Equal(t, `[false,["rain"],7]`, changes.Raw("[whole,removed,event_count]"))
		assert.Equal(t, `[["task","done","task","completed",360000],["paris","sun","task","tool","completed",240000],["rome","rain","task","tool","failed",60000]]`, changes.Raw(shown))
		assert.JSONEq(t, `{"origin":"rome","message":"no such city","recovered":true}`, changes.Raw("steps.2.failure"))
		assert.Equal(t, `[["ses","completed",1,"rain"]]`, changes.Raw("agents.#.[id,status,failure_count,first_failure]"))

		key.Get(path + "?after=yesterday").Expect(http.StatusBadRequest)
		server.NewTenant(t).Get(path).Expect(http.StatusNotFound)
	}
}

func TestAWorkflowsAgentsCountOnlyItsOwnEvents(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	key.SendBatch([]apitest.Event{
		event("a").Of("task.failed").At(minute(0)),
		event("b").Of("task.created").At(minute(1)).With("trace_id", "second"),
		event("c").Of("task.completed").At(minute(2)).With("trace_id", "second"),
	})
	const shown = "agents.#.[status,event_count,failure_count]"
	assert.Equal(t, `[["failed",1,1]]`, key.Read("/workflows/trc/steps").Raw(shown))
	assert.Equal(t, `[["completed",2,0]]`, key.Read("/workflows/second/steps").Raw(shown))
}

// replayedWorkflow sends a recording of one trace, and returns the path of its workflow.
func replayedWorkflow(t *testing.T, c apitest.Client, name string) string {
	recording, err := frameworks.Load(name)
	require.NoError(t, err)
	for _, request := range recording.Requests {
		c.With("Content-Type", request.ContentType).Post(request.Path, request.Body).Expect(http.StatusOK)
	}
	return "/workflows/" + c.Read("/workflows").Text("workflows.0.trace_id")
}

func TestACallHasTheMessagesOfItsLogRecords(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	path := replayedWorkflow(t, key.Client, "otel-openai/tool-retry")
	calls := key.Read(path + "/steps").Value(`steps.#(kind=="model")#`).Array()
	require.Len(t, calls, 3)
	assert.NotEmpty(t, calls[2].Get("others").Array())

	call := key.Read(path + "/calls/" + calls[2].Get("id").Str)
	assert.Equal(t, []string{"system", "user", "assistant", "tool", "assistant", "tool"}, call.Texts("messages.input.#.role"))
	assert.Equal(t, "get_weather", call.Text("messages.input.5.tool_name"))
	assert.NotEmpty(t, call.Text("messages.output.0.text"))
}

func TestAFailuresTracebackIsApartFromItsMessage(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	path := replayedWorkflow(t, key.Client, "pydantic-ai/tool-crash")
	failure := key.Read(path + "/explain")
	assert.NotContains(t, failure.Text("failure.error"), "Traceback")
	assert.Contains(t, key.Read(path+"/calls/"+failure.Text("failure.id")).Text("traceback"), "Traceback (most recent call last)")

	key.SendBatch([]apitest.Event{
		event("task").Of("task.created").At(minute(0)),
		event("error").Of("error.raised").At(minute(1)).With("payload", object{"error": "disk full"}),
		event("end").Of("task.failed").At(minute(2)).With("payload", object{"error": "disk full", "stack": "at write"}),
	})
	assert.Equal(t, "at write", key.Read("/workflows/trc/calls/error?session_id=ses").Text("traceback"), "from the task that it failed")
}

func TestExplainFollowsAFailureAcrossAgents(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	sub := func(e apitest.Event) apitest.Event { return e.In("sub").With("source", "agent://b") }
	c.SendBatch([]apitest.Event{
		happening("t", "task", "task.created", "", 0, object{"task": "report"}),
		happening("t", "lost", "tool.called", "task", 5, object{"tool": "mail"}),
		happening("t", "handoff", "handoff.started", "task", 10, object{"to_agent": "agent://b"}),
		sub(happening("t", "subtask", "task.created", "handoff", 20, object{"task": "count"})),
		sub(happening("t", "call", "tool.called", "subtask", 30, object{"tool_name": "sql"})),
		sub(happening("t", "result", "tool.result", "call", 900, object{"error": "timeout"})),
		sub(happening("t", "gave-up", "task.failed", "subtask", 910, object{})),
		happening("t", "back", "handoff.completed", "handoff", 920, object{}),
		happening("t", "end", "task.failed", "task", 1000, object{}),
	})
	x := c.Read("/workflows/t/explain")
	assert.Equal(t, `The call to "sql" failed in "agent://b" with "timeout", and the run has not recovered; the call to "mail" has no answer.`, x.Text("summary"))
	assert.Equal(t, []string{"t-task", "t-handoff", "t-subtask", "t-call", "t-result"}, x.Texts("failure.chain.#.id"))
	assert.Equal(t, `["failed",["t-gave-up","t-end"],[90,20,20,870],["t-lost"]]`, x.Raw("[status,failure.led_to.#.id,critical_path.steps.#.own_ms,unanswered.#.id]"))
	server.NewTenant(t).Get("/workflows/t/explain").Expect(http.StatusNotFound)
}
