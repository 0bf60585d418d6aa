package blackbox

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func ask(c apitest.Client, query string) apitest.Reply {
	return c.Post("/query", query).Expect(http.StatusOK)
}

func TestAQueryByFailureLeadsToItsRuns(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	sendBookings(c, bookings...)

	for _, of := range []string{"workflows", "steps"} {
		top := ask(c.Client, `{"of":"`+of+`","group_by":["failure"],"limit":1}`)
		assert.Equal(t, `[["book: no seats on flight <*>"],[3],true]`, top.Raw("[rows.#.failure_message,rows.#.count,truncated]"))
		assert.Equal(t, []string{"c", "b", "a"}, runsBehind(c.Client, "/workflows?failure="+top.Text("rows.0.failure")))
	}
	id := c.Read("/failures").Text("failures.0.id")
	assert.Equal(t, `[{"release":"1.4","count":1},{"release":"1.5","count":2}]`,
		ask(c.Client, `{"group_by":["release"],"filters":{"failure":"`+id+`"},"order_by":"release"}`).Raw("rows"))
	assert.Equal(t, `[{"count":5}]`, ask(c.Client, `{"of":"steps","only":{"tool":"book"}}`).Raw("rows"))
	assert.Equal(t, `[[{"user_id":"ann","count":2},{"user_id":"bob","count":1}],true]`, ask(c.Client, `{"group_by":["user_id"],"limit":2}`).Raw("[rows,truncated]"))
	assert.Equal(t, `[{"count":0}]`, ask(server.NewTenant(t).Client, `{}`).Raw("rows"))
}

func TestAQuerysCSVHasNoFormula(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	c.Send(scoredRun("a", object{"release": `=cmd("x"),`}))
	giveScores(c, object{"trace_id": "a", "name": "mood", "value": -0.5})
	assert.Equal(t, "release,mean\r\n\"'=cmd(\"\"x\"\"),\",-0.5\r\n", string(ask(c.Client, `{"of":"scores","measures":["mean"],"group_by":["release"],"format":"csv"}`).Body))
}

func TestABadQueryIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	for query, cause := range map[string]string{
		`[]`:                                       "JSON object",
		`{"of":"events"}`:                          "of must be",
		`{"groupby":["model"]}`:                    "groupby is not known",
		`{"filters":{"colour":"red"}}`:             "user_id",
		`{"filters":{"user_id":"\u0000"}}`:         "NUL",
		`{"group_by":["1; DROP TABLE summaries"]}`: "no field of workflows",
		`{"of":"scores","measures":["cost_usd"]}`:  "no measure of scores",
		`{"bucket":"7m"}`:                          "divide a day",
		`{"time_zone":"Mars/Olympus"}`:             "IANA",
		`{"since":"2027","until":"2026"}`:          "since must not be later",
		`{"order_by":"cost_usd"}`:                  "columns",
		`{"limit":10001}`:                          "limit",
	} {
		assert.Contains(t, string(c.Post("/query", query).Expect(http.StatusBadRequest).Body), cause, query)
	}
	server.Client(t, "wrong").Post("/query", `{}`).Expect(http.StatusUnauthorized)
}

func TestEveryReportTakesTheFilter(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	for i, run := range [][2]string{{"ann", "1.4"}, {"bob", "1.5"}} {
		name := run[0]
		about := object{"user_id": name, "release": run[1], "workload": object{"logic_id": "logic"}}
		used := object{"model": "m", "usage": object{"input_tokens": 10 * (i + 1)}}
		c.SendBatch(slices.Concat(toolCall(name, "call", 1, 5+i, object{"model": "m"}, used), []apitest.Event{
			happening(name, "task", "task.created", "", 0, about), happening(name, "block", "policy.blocked", "", 9, object{"policy": "p"}),
		}))
	}
	giveScores(c, object{"trace_id": "ann", "name": "thumbs", "value": 0})

	for _, filter := range []string{"user_id=ann", "release=1.4", "score=thumbs&model=m"} {
		usage := c.Read("/analytics/usage?" + filter)
		assert.Equal(t, 10, usage.Int("total.input_tokens"), filter)
		assert.Equal(t, []string{"ann"}, runsBehind(c.Client, usage.Text("by_model.0.href")), filter)
		assert.Equal(t, `[1,["ann"],["ses-ann"]]`, c.Read("/analytics/performance?"+filter).Raw("[total_operations,slowest.#.trace_id,by_session.#.key]"), filter)
		assert.Equal(t, `[1,["ann"]]`, c.Read("/analytics/policy-blocked?"+filter).Raw("[total,recent.#.trace_id]"), filter)
		assert.Equal(t, 1, c.Read("/analytics/anomalies?"+filter).Int("trace_count"), filter)
		assert.Equal(t, `[1]`, c.Read("/workloads?"+filter).Raw("workloads.#.runs"), filter)
		assert.Equal(t, 1, c.Read("/workloads/logic?"+filter).Int("runs"), filter)
	}
	assert.Equal(t, 0, c.Read("/analytics/anomalies?status=waiting").Int("trace_count"))
	c.Get("/analytics/usage?status=fine").Expect(http.StatusBadRequest)
}
