package blackbox

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

// drawTree draws tree nodes as "a(b c) d", with their orphan and cycle flags.
func drawTree(nodes ...gjson.Result) string {
	var drawn []string
	for _, node := range nodes {
		text := node.Get("session.session_id").Str
		if node.Get("orphan").Bool() {
			text += "!orphan"
		}
		if node.Get("cycle").Bool() {
			text += "!cycle"
		}
		if children := node.Get("children").Array(); len(children) > 0 {
			text += "(" + drawTree(children...) + ")"
		}
		drawn = append(drawn, text)
	}
	return strings.Join(drawn, " ")
}

func sessionTree(c apitest.Client, id string) string {
	return drawTree(c.Read("/sessions/" + id + "/tree").Value("@this"))
}

func workflowTree(c apitest.Client, id string) string {
	return drawTree(c.Read("/workflows/" + id).Value("tree").Array()...)
}

// opening returns the first event of a session.
func opening(session string, at int) apitest.Event { return event(session).In(session).At(minute(at)) }

func TestTreesOfAMultiAgentRun(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	key.Send(
		opening("leaf", 4).Under("early"),
		opening("late", 3).Under("root").Of("error.raised"),
		opening("early", 2).Under("root"),
		opening("root", 1).With("source", "agent://root"),
		opening("second-root", 5),
		opening("elsewhere", 6).Under("late").With("trace_id", "other").Of("task.completed"),
	)

	assert.Equal(t, "root(early(leaf) late) second-root", workflowTree(key.Client, "trc"))
	assert.Equal(t, 5, key.Read("/workflows/trc").Int("session_count"))
	assert.Equal(t, "root(early(leaf) late(elsewhere))", sessionTree(key.Client, "root"))
	assert.Equal(t, "early(leaf)", sessionTree(key.Client, "early"))
	assert.Equal(t, "elsewhere", key.Read("/workflows/other").Text("tree.0.session.session_id"))

	for _, filter := range []string{"status=running", "source=agent://root", "until=" + minute(6)} {
		assert.Equal(t, []string{"trc"}, key.Read("/workflows?"+filter).Texts("workflows.#.trace_id"), filter)
	}
	workflows := key.Read("/workflows")
	assert.Equal(t, `[["other","completed"],["trc","running"]]`, workflows.Raw("workflows.#.[trace_id,status]"))
	assert.JSONEq(t, fmt.Sprintf(`{"trace_id":"trc","tenant_id":%q,"source":"agent://root","status":"running","session_count":5,
		"event_count":5,"error_count":1,"started_at":%q,"updated_at":%q,"duration_ms":240000,"name":"root","agent_count":0,
		"input":null,"output":null,"failure":null,"conversation_id":null,"user_id":null,"environment":null,"release":null,"tags":[],"scores":[]}`,
		key.Tenant, minute(1), minute(5)), workflows.Raw("workflows.1"))
}

func TestSessionBelongsToEveryTraceItHasEventsIn(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	key.Send(event("a").With("trace_id", "first"), event("b").With("trace_id", "second"))

	assert.Equal(t, "ses", workflowTree(key.Client, "first"))
	assert.Equal(t, "ses", workflowTree(key.Client, "second"))
	assert.Equal(t, []string{"b"}, key.Read("/workflows/second/graph").Texts("nodes.#.id"))
}

func TestOrphanIsMarkedUntilItsParentArrives(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	key.Send(opening("a", 1), opening("c", 3).Under("b"), opening("d", 4).Under("c"))
	assert.Equal(t, "a c!orphan(d)", workflowTree(key.Client, "trc"))
	assert.Equal(t, "c!orphan(d)", sessionTree(key.Client, "c"))

	key.Send(opening("b", 2).Under("a"))
	assert.Equal(t, "a(b(c(d)))", workflowTree(key.Client, "trc"))
	assert.Equal(t, "c(d)", sessionTree(key.Client, "c"))
}

func TestCyclesAreShownOnceAndMarked(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	key.Send(opening("tail", 0).Under("b"), opening("a", 1).Under("b"), opening("b", 2).Under("a"), opening("self", 3).Under("self"))

	assert.Equal(t, "a!cycle(b!cycle(tail)) self!cycle", workflowTree(key.Client, "trc"))
	assert.Equal(t, "b!cycle(tail a!cycle)", sessionTree(key.Client, "b"))
	assert.Equal(t, "self!cycle", sessionTree(key.Client, "self"))
	assert.Equal(t, 4, key.Read("/metrics").Int("session_count"))
}

func TestDeepSessionChain(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	const depth = 1500
	events, ids := numbered(depth)
	for i, id := range ids {
		events[i] = events[i].In(id)
		if i > 0 {
			events[i] = events[i].Under(ids[i-1])
		}
	}
	key.SendBatch(events)

	for _, path := range []string{"/sessions/" + ids[0] + "/tree", "/workflows/trc"} {
		opened, _, _ := strings.Cut(string(key.Read(path).Body), `"children":[]`)
		assert.Equal(t, depth-1, strings.Count(opened, `"children":[`), path)
	}
	awaitCount(t, key.Client, "/metrics", "max_tree_depth", depth)
}

func TestCausationGraph(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	caused := func(id, cause string, at int) apitest.Event {
		return event(id).With("causation_id", cause).At(minute(at))
	}
	key.SendBatch([]apitest.Event{
		caused("c", "b", 3).In("child").With("agent_role", "subagent"),
		caused("b", "a", 2),
		event("a").At(minute(1)).With("agent_role", "orchestrator").With("payload", object{"goal": "x"}),
		caused("lost", "never-sent", 4),
		caused("foreign", "outside", 5),
		event("outside").With("trace_id", "other"),
	})

	graph := key.Read("/workflows/trc/graph")
	assert.Equal(t, `["trc",2,5,2,1]`, graph.Raw("[trace_id,session_count,event_count,edge_count,cross_session_edge_count]"))
	assert.Equal(t, `[["ses","orchestrator",4],["child","subagent",1]]`, graph.Raw("sessions.#.[session_id,agent_role,event_count]"))
	assert.Equal(t, []string{"a", "b", "c", "lost", "foreign"}, graph.Texts("nodes.#.id"))
	assert.Equal(t, `["task.updated",{"goal":"x"}]`, graph.Raw("nodes.0.[type,payload]"))
	assert.Equal(t, `[["a","b",false],["b","c",true]]`, graph.Raw("edges.#.[from,to,cross_session]"))
	assert.Equal(t, []string{"a", "lost", "foreign"}, graph.Texts("root_ids"))
}

func TestCausationCyclesAreMarked(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	key.Send(event("self").With("causation_id", "self"), event("a").With("causation_id", "b"), event("b").With("causation_id", "a"))

	graph := key.Read("/workflows/trc/graph")
	assert.Equal(t, []string{"self", "a", "b"}, graph.Texts("nodes.#.id"))
	assert.Equal(t, "[true,true,true]", graph.Raw("edges.#.cycle"))
	assert.Equal(t, []string{"self", "a"}, graph.Texts("root_ids"))
}

func TestLongCausationChain(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	events, ids := numbered(maxBatchEvents)
	for i := 1; i < len(events); i++ {
		events[i]["causation_id"] = ids[i-1]
	}
	key.SendBatch(events)

	graph := key.Read("/workflows/trc/graph")
	assert.Equal(t, len(ids), graph.Int("nodes.#"))
	assert.Equal(t, len(ids)-1, graph.Int("edges.#"))
	assert.Equal(t, ids[:1], graph.Texts("root_ids"))
}
