package storetest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// RandomRun returns the events of a run in the order in which they happened, all with ids. It has
// turns of tool and model calls, some of which fail, either as spans or as native events in one session or two.
func RandomRun(random *rand.Rand, trace string, turns int) []Event {
	r := &randomRun{random: random, trace: trace, now: Noon.Add(time.Duration(random.IntN(180)) * time.Minute)}
	if random.IntN(2) == 0 {
		r.spans(turns)
	} else {
		r.native(turns)
	}
	return r.events[:len(r.events)-random.IntN(5)/4] // now and then it never ends
}

type randomRun struct {
	random *rand.Rand
	trace  string
	now    time.Time
	events []Event
}

func (r *randomRun) add(e Event) (id string) {
	r.now = r.now.Add(time.Duration(1+r.random.IntN(9000)) * time.Millisecond)
	e.ID, e.Trace, e.Session, e.Time = cmp.Or(e.ID, fmt.Sprint(r.trace, "-", len(r.events))), r.trace, cmp.Or(e.Session, r.trace), r.now
	r.events = append(r.events, e)
	return e.ID
}

func (r *randomRun) sometimes() bool { return r.random.IntN(5) == 0 }

func (r *randomRun) native(turns int) {
	task := r.add(Event{Type: aep.TaskCreated, Role: aep.Roles[0], Payload: `{"task":"plan a trip","conversation_id":"chat"}`})
	delegates := r.sometimes()
	for turn := range turns {
		call := Event{Type: aep.ToolCalled, Cause: task, Payload: fmt.Sprintf(`{"tool":"tool%d","call_id":"%d"}`, r.random.IntN(3), turn)}
		if delegates && turn%2 == 1 {
			call.Session, call.Parent = r.trace+"-helper", r.trace
		}
		end := call
		end.Type, end.Cause = aep.ToolResult, r.add(call)
		end.Payload = fmt.Sprintf(`{"call_id":"%d","model":"m%d","usage":{"input_tokens":%d}}`, turn, turn%2, 1+r.random.IntN(900))
		if r.sometimes() {
			end.Type, end.Payload = aep.ErrorRaised, fmt.Sprintf(`{"call_id":"%d","message":"error %d"}`, turn, turn)
		}
		r.add(end)
	}
	if r.sometimes() {
		r.add(Event{Type: aep.TaskFailed, Cause: task, Payload: `{"error":"gave up"}`})
	} else {
		r.add(Event{Type: aep.TaskCompleted, Cause: task, Payload: `{"result":"booked"}`})
	}
}

func (r *randomRun) spans(turns int) {
	root, began := r.trace+"-root", r.now
	for turn := range turns {
		r.span("", root, 1, fmt.Sprintf(`"gen_ai.operation.name":"chat","gen_ai.request.model":"m","gen_ai.usage.input_tokens":%d`, 1+r.random.IntN(900)))
		r.span("", root, 1, fmt.Sprintf(`"gen_ai.operation.name":"execute_tool","gen_ai.tool.name":"tool%d"`, turn%3))
	}
	r.span(root, "", r.now.Sub(began).Milliseconds()+9000, `"gen_ai.operation.name":"invoke_agent","gen_ai.agent.name":"planner"`)
}

func (r *randomRun) span(id, parent string, milliseconds int64, attributes string) {
	status := `{}`
	if r.sometimes() {
		status = fmt.Sprintf(`{"code":"error","message":"error %d"}`, len(r.events))
	}
	r.add(Event{
		ID: id, Cause: parent, Type: aep.ToolResult, Schema: "aep.span/1",
		Payload: fmt.Sprintf(`{"duration_ms":%d,"span":{"name":"step","status":%s,"attributes":{%s}}}`, milliseconds, status, attributes),
	})
}
