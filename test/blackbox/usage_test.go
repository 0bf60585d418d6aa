package blackbox

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

const agentTrace = "0000000000000000000000000000000a"

// traceSpan is a span that runs from one second to another. A parent of 0 is none.
type traceSpan struct {
	trace, scope         string
	id, parent, from, to int
	failed               bool
	attributes           object
}

func spanEventID(id int) string { return fmt.Sprintf("%s-%016x", agentTrace, id) }

func exportSpans(c apitest.Client, spans ...traceSpan) {
	var scopes []object
	for _, s := range spans {
		at := func(second int) string {
			return fmt.Sprint(time.Date(2026, 6, 5, 12, 0, second, 0, time.UTC).UnixNano())
		}
		attributes := []object{}
		for key, value := range s.attributes {
			kind := "stringValue"
			if _, ok := value.(int); ok {
				kind = "intValue"
			}
			attributes = append(attributes, object{"key": key, "value": object{kind: value}})
		}
		span := object{
			"traceId": agentTrace, "spanId": fmt.Sprintf("%016x", s.id), "name": "span",
			"startTimeUnixNano": at(s.from), "endTimeUnixNano": at(s.to), "attributes": attributes,
		}
		if s.trace != "" {
			span["traceId"] = s.trace
		}
		if s.parent != 0 {
			span["parentSpanId"] = fmt.Sprintf("%016x", s.parent)
		}
		if s.failed {
			span["status"] = object{"code": 2}
		}
		scopes = append(scopes, object{"scope": object{"name": s.scope}, "spans": []object{span}})
	}
	c.Post("/v1/traces", object{"resourceSpans": []object{{"scopeSpans": scopes}}}).Expect(http.StatusOK)
}

func agentSpan(id, parent int, name string) traceSpan {
	return traceSpan{id: id, parent: parent, from: id, to: 50, attributes: object{"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}}
}

func chatSpan(id, parent int, model string, input int) traceSpan {
	return traceSpan{id: id, parent: parent, from: id, to: 50, attributes: object{
		"gen_ai.operation.name": "chat", "gen_ai.request.model": model, "gen_ai.usage.input_tokens": input,
	}}
}

func (s traceSpan) with(key string, value any) traceSpan {
	s.attributes[key] = value
	return s
}

// drawAgents draws nodes as "name:tokens(children)", and a session as "-".
func drawAgents(nodes gjson.Result) string {
	var drawn []string
	for _, node := range nodes.Array() {
		text := "-"
		if node.Get("agent").Exists() {
			text = node.Get("agent.name").Str
		}
		if node.Get("usage").Exists() {
			text += ":" + node.Get("usage.total_tokens").Raw
		}
		if node.Get("orphan").Bool() {
			text += "!orphan"
		}
		if below := drawAgents(node.Get("children")); below != "" {
			text += "(" + below + ")"
		}
		drawn = append(drawn, text)
	}
	return strings.Join(drawn, " ")
}

func TestAgentsShowBeforeTheirParentsAndCountOnce(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	const path = "/workflows/" + agentTrace
	exportSpans(key.Client,
		chatSpan(2, 1, "gpt-4o-mini", 1_000_000).with("gen_ai.input.messages", `[{"role":"user","parts":[{"type":"text","content":"Plan a trip"}]}]`),
		agentSpan(4, 3, "booker").with("gen_ai.usage.input_tokens", 200),
		chatSpan(5, 4, "home-made", 200),
	)
	early := key.Read(path)
	assert.Equal(t, "-:1000000(booker:200!orphan)", drawAgents(early.Value("tree")))
	assert.Equal(t, 2, early.Int("tree.0.orphan_spans"))

	exportSpans(key.Client,
		traceSpan{id: 3, parent: 1, from: 3, to: 50, attributes: object{"gen_ai.operation.name": "execute_tool"}},
		agentSpan(1, 0, "planner").with("gen_ai.usage.input_tokens", 1_000_200).with("gen_ai.conversation.id", "chat 1"),
	)
	whole := key.Read(path)
	assert.Equal(t, "-(planner:1000000(booker:200))", drawAgents(whole.Value("tree")))
	assert.Equal(t, `[2,"chat 1",2,1000200,0.15,1]`, whole.Raw("[agent_count,conversation_id,usage.calls,usage.total_tokens,usage.cost_usd,usage.unpriced_calls]"))
	assert.Equal(t, `[["gpt-4o-mini",0.15],["home-made",null]]`, whole.Raw("usage.models.#.[model,cost_usd]"))
	assert.Equal(t, whole.Raw("usage"), key.Read("/sessions/"+agentTrace).Raw("usage"))

	lanes := key.Read(path + "/lanes")
	assert.Equal(t, whole.Text("tree.0.children.0.children.0.session.session_id"), lanes.Text(`lanes.#(name=="booker").agent_id`))
	assert.Equal(t, []string{spanEventID(4), spanEventID(5)}, lanes.Texts(`lanes.#(name=="booker").event_ids`))
	assert.Len(t, lanes.Texts(`lanes.#(name=="planner").event_ids`), 3)

	assert.Equal(t, `[true,0.15,"Plan a trip"]`, key.Read(path+"/calls/"+spanEventID(2)).Raw("[counted,usage.cost_usd,messages.input.0.text]"))
	assert.Equal(t, `[false,200]`, key.Read(path+"/calls/"+spanEventID(4)).Raw("[counted,usage.total_tokens]"))
	key.Send(event("elsewhere"))
	key.Get(path + "/calls/elsewhere").Expect(http.StatusNotFound)
	key.Get(path + "/calls/none").Expect(http.StatusNotFound)
	server.NewTenant(t).Get(path + "/calls/" + spanEventID(2)).Expect(http.StatusNotFound)
}

func TestTreeAndTotalsAreTheSameInEveryOrderOfArrival(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 21))
		// Times tie, and parents may be missing or form cycles.
		spans := make([]traceSpan, 14)
		for i := range spans {
			id, parent := i+1, random.IntN(i+3)
			spans[i] = chatSpan(id, parent, fmt.Sprint("gpt-", 4+random.IntN(2)), random.IntN(999))
			if random.IntN(2) == 0 {
				spans[i] = agentSpan(id, parent, fmt.Sprint("a", id)).with("gen_ai.usage.output_tokens", random.IntN(3))
			}
			spans[i].from, spans[i].to, spans[i].failed = random.IntN(2), 2+random.IntN(2), random.IntN(5) == 0
			spans[i].with("gen_ai.conversation.id", fmt.Sprint("c", random.IntN(9)))
		}
		var first string
		for range 3 {
			key := server.NewTenant(t)
			sends := append(random.Perm(len(spans)), random.Perm(len(spans))[:5]...)
			random.Shuffle(len(sends), func(a, b int) { sends[a], sends[b] = sends[b], sends[a] })
			for _, i := range sends {
				exportSpans(key.Client, spans[i])
				if random.IntN(4) == 0 {
					key.Read("/workloads") // which waits, so that the rest are stored in a later batch
				}
			}
			got := key.Read("/workflows/" + agentTrace).Raw("[event_count,agent_count,conversation_id,usage,tree.0.usage,tree.0.orphan_spans,tree.0.children]")
			got = strings.ReplaceAll(got, key.Tenant, "")
			if first == "" {
				first = got
			}
			require.Contains(t, got, `"agent":`)
			require.Equal(t, first, got, "seed %d", seed)
		}
	}
}

func TestNativeUsageAndConversations(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	call := func(id, session, trace string, at int, conversation string) apitest.Event {
		return event(id).In(session).With("trace_id", trace).At(minute(at)).With("payload", object{
			"conversation_id": conversation, "model": "claude-sonnet-4-5-20250929",
			"usage": object{"input_tokens": 1000, "cache_read_tokens": 900, "cache_write_tokens": 50, "output_tokens": 10},
		})
	}
	key.Send(
		call("a", "user", "turn1", 1, "c/1"), call("b", "helper", "turn1", 2, "").Under("user").With("causation_id", "a"),
		call("c", "user", "turn2", 3, "c/1"), call("d", "user", "turn3", 4, "c/1").Of("task.failed"), call("e", "other", "turn4", 5, "c/2"),
	)
	turn := key.Read("/workflows/turn1")
	assert.Equal(t, "-:1010(-:1010)", drawAgents(turn.Value("tree")))
	assert.InDelta(t, 2*(50*3+900*0.3+50*3.75+10*15)/1e6, turn.Value("usage.cost_usd").Num, 1e-12)
	assert.Equal(t, 3030, key.Read("/sessions/user").Int("usage.total_tokens"))

	const list = "/workflows?conversation_id=c%2F1"
	upToDate(t, key.Client, list)
	assert.Equal(t, 3030, key.Read("/sessions/user").Int("usage.total_tokens"))
	assert.Equal(t, [][]string{{"turn3", "turn2"}, {"turn1"}}, pages(key.Client, list+"&limit=2", "workflows.#.trace_id"))
	assert.Equal(t, []string{"turn3"}, key.Read(list+"&status=failed").Texts("workflows.#.trace_id"))
	assert.Contains(t, server.Dashboard(t).Read(list+"&consistency=eventual").Texts("workflows.#.tenant_id"), key.Tenant)
	assert.Empty(t, server.NewTenant(t).Read(list).Texts("workflows.#.trace_id"))
	assert.Empty(t, key.Read(list+"&logic_id=x").Texts("workflows.#.trace_id"))
	key.Get("/workflows?deployment_id=x").Expect(http.StatusBadRequest)
}

func TestRunsAreReadUnasked(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	key.Send(event("a").With("payload", object{"conversation_id": "c"}))
	awaitCount(t, key.Client, "/workflows?conversation_id=c&consistency=eventual", "workflows.#", 1)
}
