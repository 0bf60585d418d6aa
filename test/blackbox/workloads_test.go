package blackbox

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWorkloadVersionsSideBySide(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	traces := 0
	// As from Codon's LangGraph adapter: each span is a trace, and a node repeats its model call's tokens.
	codonRun := func(run, deployment string, seconds int, failed bool) {
		span := func(scope string, from, to int, attributes object) traceSpan {
			traces++
			return traceSpan{trace: fmt.Sprintf("%032x", traces), id: 1, scope: scope, from: from, to: to, attributes: attributes}.
				with("codon.workload.run_id", run).with("codon.workload.logic_id", "v1")
		}
		graph, err := json.Marshal(object{"nodes": []object{{"name": "draft"}, {"name": "send"}}, "edges": []object{{"source": "draft", "target": "send"}}})
		require.NoError(t, err)
		node := span("", 0, seconds, object{"codon.nodespec.name": "draft", "codon.nodespec.id": "n1", "codon.nodespec.role": "writer", "codon.tokens.input": 70})
		node.failed = failed
		exportSpans(key.Client, node,
			span("", 0, 0, object{
				"codon.graph.definition_json": string(graph), "codon.workload.name": "Mailer", "codon.workload.version": "1", "codon.workload.deployment_id": deployment,
			}),
			span("codon.llm", 0, 1, object{"codon.nodespec.id": "n1", "codon.tokens.input": 30}),
			span("codon.llm", 1, 1, object{"codon.nodespec.id": "n1", "codon.tokens.input": 70}),
		)
	}
	codonRun("r1", "prod", 2, false)
	codonRun("r2", "prod", 4, true)
	codonRun("r3", "test", 9, false)
	key.Send(event("native").Of("tool.result").At(minute(61)).With("payload", object{
		"duration_ms": 500, "usage": object{"input_tokens": 7},
		"workload": object{"name": "Mailer", "version": "2", "logic_id": "v2", "run_id": "r4", "deployment_id": "prod", "node": object{"name": "draft"}},
	}))

	assert.Equal(t, `[["2","prod",1,0,7],["1","prod",2,1,200],["1","test",1,0,100]]`,
		upToDate(t, key.Client, "/workloads").Raw("workloads.#.[version,deployment_id,runs,failures,usage.total_tokens]"))
	assert.Equal(t, []string{"v2"}, key.Read("/workloads?since="+minute(30)+"&until="+minute(61)+"&limit=1").Texts("workloads.#.logic_id"))
	assert.Zero(t, key.Read("/workloads?name=Other").Int("total"))
	assert.Equal(t, "-(draft:100)", drawAgents(key.Read("/workflows/r1").Value("tree")))

	old := key.Read("/workloads/v1?deployment_id=prod")
	assert.Equal(t, `[["draft","writer",2,1,3000,200],["send",null,0,0]]`, old.Raw("nodes.#.[name,role,runs,failures,latency_ms.mean,usage.total_tokens]"))
	assert.InEpsilon(t, 4000, old.Value("nodes.0.latency_ms.p95").Num, 0.01)
	assert.JSONEq(t, `[{"source":"draft","target":"send"}]`, old.Raw("edges"))
	assert.Equal(t, `[3,2]`, key.Read("/workloads/v1").Raw("[runs,deployments.#]"))
	assert.Equal(t, `[["draft",1,500,7]]`, key.Read("/workloads/v2").Raw("nodes.#.[name,runs,latency_ms.mean,usage.total_tokens]"))
	assert.Equal(t, []string{"r2", "r1"}, key.Read("/workflows?logic_id=v1&deployment_id=prod").Texts("workflows.#.trace_id"))
	assert.Len(t, key.Read("/workflows?logic_id=v1").Texts("workflows.#.trace_id"), 3)
	key.Get("/workloads/v1?since=" + minute(60)).Expect(http.StatusNotFound)
	server.NewTenant(t).Get("/workloads/v1").Expect(http.StatusNotFound)
}
