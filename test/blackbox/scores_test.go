package blackbox

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

// scoredRun is a run of one event, in a session named after it.
func scoredRun(trace string, about object) apitest.Event {
	return event("e-"+trace).In("s-"+trace).With("trace_id", trace).Of("task.created").With("payload", about)
}

func giveScores(c apitest.Key, scores ...object) {
	c.Post("/scores/batch", scores).Expect(http.StatusAccepted)
}

func scoreIDs(c apitest.Key, query string) []string {
	return c.Read("/scores?" + query).Texts("scores.#.id")
}

func TestAScoreMayComeBeforeItsRunOrAfterAndChangesNothingElse(t *testing.T) {
	t.Parallel()
	c := server.NewKey(t, object{"tenantId": apitest.Unique("tenant"), "label": "judge"})
	c.Post("/scores", object{"id": "early", "trace_id": "a", "name": "thumbs", "value": true, "comment": "Quick."}).Expect(http.StatusAccepted)
	assert.Equal(t, `["early","a",null,"thumbs",true,"Quick.","judge","api_key"]`,
		c.Read("/scores").Raw("scores.0.[id,trace_id,conversation_id,name,value,comment,author,author_kind]"))
	assert.Equal(t, `[]`, c.Read("/workflows").Raw("workflows"))
	assert.Equal(t, []string{"early"}, server.Dashboard(t).Read("/scores?tenant="+c.Tenant).Texts("scores.#.id"))

	c.Send(scoredRun("a", object{}), scoredRun("b", object{}).At(minute(1)))
	const rest = "workflows.#.[trace_id,status,duration_ms,updated_at,event_count]"
	before := c.Read("/workflows").Raw(rest)
	giveScores(c,
		object{"trace_id": "a", "name": "thumbs", "value": 0},
		object{"trace_id": "a", "step_id": "e-a", "name": "verdict", "value": "bad"},
		object{"trace_id": "a", "name": "relevance", "value": 0.25, "category": "fail"})

	const sums = `[{"name":"relevance","count":1,"value":0.25,"categories":{"fail":1}},{"name":"thumbs","count":2,"value":0.5},` +
		`{"name":"verdict","count":1,"value":null,"categories":{"bad":1}}]`
	list := c.Read("/workflows")
	assert.Equal(t, before, list.Raw(rest))
	assert.Equal(t, `[[],`+sums+`]`, list.Raw("workflows.#.scores"))
	assert.Equal(t, sums, c.Read("/workflows/a").Raw("scores"))
	for _, test := range []string{"thumbs<0.5", "thumbs=true", "verdict=bad", "relevance=fail", "relevance<1"} {
		assert.Equal(t, []string{"a"}, c.Read("/workflows?score="+url.QueryEscape(test)).Texts("workflows.#.trace_id"), test)
	}
}

func TestAScoreReplacesTheOneWithItsIDInItsTenantAlone(t *testing.T) {
	t.Parallel()
	c, other := server.NewTenant(t), server.NewTenant(t)
	giveScores(other, object{"id": "x", "trace_id": "a", "name": "n", "value": "theirs"})
	for i := range 5 {
		c.Post("/scores", object{"id": "x", "trace_id": "a", "name": "n", "value": i, "comment": "first"}).Expect(http.StatusAccepted)
		assert.Equal(t, fmt.Sprintf("[%d]", i), c.Read("/scores").Raw("scores.#.value"))
	}
	giveScores(c, object{"id": "x", "trace_id": "b", "name": "n", "value": 7}, object{"id": "x", "conversation_id": "c", "name": "m", "value": "last"})
	assert.Equal(t, `[[null,"c","m","last",null]]`, c.Read("/scores").Raw("scores.#.[trace_id,conversation_id,name,value,comment]"))
	assert.Equal(t, `["theirs"]`, other.Read("/scores?trace_id=a").Raw("scores.#.value"))
}

func TestScoresAreListedByTheFilterOfRuns(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	c.Send(
		scoredRun("a", object{"user_id": "ann", "conversation_id": "c", "release": "1"}),
		scoredRun("b", object{"user_id": "ann", "conversation_id": "c", "release": "2"}).At(minute(1)),
		scoredRun("d", object{"user_id": "dan", "release": "2"}))
	giveScores(c,
		object{"id": "a", "trace_id": "a", "name": "thumbs", "value": 0, "time": minute(1)},
		object{"id": "b", "trace_id": "b", "name": "thumbs", "value": 1, "time": minute(2)},
		object{"id": "c", "conversation_id": "c", "name": "reward", "value": 0, "time": minute(3)},
		object{"id": "d", "trace_id": "d", "name": "thumbs", "value": 1, "time": minute(4)},
		object{"id": "no run", "trace_id": "e", "name": "thumbs", "value": 1, "time": minute(5)},
		object{"id": "no turn", "conversation_id": "f", "name": "reward", "value": 1, "time": minute(6)})
	for query, want := range map[string][]string{
		"":                      {"no turn", "no run", "d", "c", "b", "a"},
		"name=reward":           {"no turn", "c"},
		"trace_id=a":            {"a"},
		"trace_id=a&release=2":  nil,
		"user_id=ann":           {"c", "b", "a"},
		"release=1":             {"c", "a"},
		"release=2&name=thumbs": {"d", "b"},
		"status=running":        {"d", "c", "b", "a"},
		"conversation_id=c":     {"c", "b", "a"},
		"conversation_id=f":     {"no turn"},
		"score=thumbs%3C0.5":    {"c", "a"},
		"since=" + minute(2) + "&until=" + minute(4): {"c", "b"},
	} {
		assert.Equal(t, want, scoreIDs(c, query), query)
		assert.Equal(t, want, slices.Concat(pages(c.Client, "/scores?limit=1&"+query, "scores.#.id")...), query)
	}
}

func TestAFilterByScoreChoosesRunsByTheirOwnAndTheirConversations(t *testing.T) {
	t.Parallel()
	c, other := server.NewTenant(t), server.NewTenant(t)
	for _, client := range []apitest.Key{c, other} {
		client.Send(
			scoredRun("a", object{"user_id": "ann", "conversation_id": "bad"}), scoredRun("b", object{"user_id": "ann", "conversation_id": "bad"}).At(minute(1)),
			scoredRun("d", object{"user_id": "dan", "conversation_id": "good"}).At(minute(2)), scoredRun("e", object{"user_id": "eve"}).At(minute(3)))
	}
	giveScores(other, object{"conversation_id": "good", "name": "reward", "value": 0}, object{"trace_id": "e", "name": "thumbs", "value": 0})
	giveScores(c,
		object{"conversation_id": "bad", "name": "reward", "value": 0}, object{"conversation_id": "good", "name": "reward", "value": 1},
		object{"trace_id": "a", "name": "thumbs", "value": false}, object{"trace_id": "b", "name": "thumbs", "value": true},
		object{"trace_id": "d", "name": "thumbs", "value": 0.5, "category": "mixed"}, object{"trace_id": "e", "name": "thumbs", "value": "unsure"})
	for tests, want := range map[string]string{
		"reward<1": "b a", "reward=1": "d", "reward": "d b a", "nobody": "",
		"thumbs<0.5": "a", "thumbs<=0.5": "d a", "thumbs>0.5": "b", "thumbs>=0.5": "d b", "thumbs=false": "a",
		"thumbs=unsure": "e", "thumbs=mixed": "d", "thumbs!=1": "e d a", "thumbs!=mixed": "e b a",
		"reward=0 thumbs=true": "b", "thumbs=true reward=0": "b", "reward=1 thumbs=true": "",
	} {
		query := url.Values{"score": strings.Fields(tests)}.Encode()
		assert.Equal(t, want, strings.Join(c.Read("/workflows?"+query).Texts("workflows.#.trace_id"), " "), tests)
		assert.Equal(t, want, strings.ReplaceAll(strings.Join(c.Read("/sessions?"+query).Texts("sessions.#.session_id"), " "), "s-", ""), tests)
		counted := c.Post("/query", object{"filters": object{"score": strings.Fields(tests)}}).Expect(http.StatusOK)
		assert.Equal(t, fmt.Sprint(len(strings.Fields(want))), counted.Raw("rows.0.count"), tests)
	}

	// A conversation's score counts once for its user, however many turns it has.
	const means = "users.#.[user_id,scores.#.[name,count,value]]"
	assert.Equal(t, `[["eve",[["thumbs",1,null]]],["dan",[["reward",1,1],["thumbs",1,0.5]]],["ann",[["reward",1,0],["thumbs",2,0.5]]]]`, c.Read("/users").Raw(means))
	assert.Equal(t, `[["ann",[["reward",1,0],["thumbs",1,0]]]]`, c.Read("/users?sort=runs&score=thumbs%3C0.5").Raw(means))
}

// evaluation is a log record, or an event of a span.
func evaluation(name string, attributes ...object) object {
	return object{"timeUnixNano": "1781870400000000000", "attributes": append(attributes, stringAttribute("gen_ai.evaluation.name", name))}
}

func TestEvaluationResultsAreScores(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	value := func(kind string, n any) object {
		return object{"key": "gen_ai.evaluation.score.value", "value": object{kind: n}}
	}
	label := func(text string) object { return stringAttribute("gen_ai.evaluation.score.label", text) }

	span, within := modelSpan("1780660801000000000"), evaluation("length", value("intValue", "4"))
	within["name"], span["events"] = "gen_ai.evaluation.result", []object{{"name": "other"}, within}
	for range 2 {
		c.Post("/v1/traces", spanRequestOf(span)).Expect(http.StatusOK)
	}
	const run = "workflows.#.[status,duration_ms,updated_at,event_count]"
	before := c.Read("/workflows").Raw(run)

	records := []object{
		evaluation("relevance", value("doubleValue", 0.25), label("fail"), stringAttribute("gen_ai.evaluation.explanation", "Off the point.")),
		evaluation("tone", label("polite")),
		evaluation("resolved", value("boolValue", true), stringAttribute("gen_ai.conversation.id", "c")),
	}
	for i, record := range records {
		record["eventName"] = "gen_ai.evaluation.result"
		if i < 2 {
			record["traceId"], record["spanId"] = spanTrace, span["spanId"]
		}
	}
	for range 2 {
		c.Post("/v1/logs", logRequest(records...)).Expect(http.StatusOK)
	}
	assert.Equal(t, before, c.Read("/workflows").Raw(run))
	of := `"` + spanTrace + `","0000000000000001",null`
	for name, want := range map[string]string{
		"length": of + `,4,null,null`, "relevance": of + `,0.25,"fail","Off the point."`, "tone": of + `,"polite",null,null`, "resolved": `null,null,"c",true,null,null`,
	} {
		assert.Equal(t, `[[`+want+`,"2026-06-19T12:00:00.000Z"]]`, c.Read("/scores?name="+name).Raw("scores.#.[trace_id,step_id,conversation_id,value,category,comment,time]"))
	}

	failed := evaluation("safety", stringAttribute("error.type", "timeout"))
	failed["eventName"], failed["traceId"] = "gen_ai.evaluation.result", spanTrace
	c.Post("/v1/logs", logRequest(failed)).Expect(http.StatusOK)
	assert.Len(t, scoreIDs(c, ""), 4)
	assert.Equal(t, 2, storedSpans(c))
}

func TestAnEvaluationIsRedactedBeforeItBecomesAScore(t *testing.T) {
	t.Parallel()
	c := redactedKey(t, object{"fields": []string{"gen_ai.evaluation.explanation"}}, object{})
	record := evaluation("tone", stringAttribute("gen_ai.evaluation.score.label", "rude"), stringAttribute("gen_ai.evaluation.explanation", "hush"))
	record["eventName"], record["traceId"] = "gen_ai.evaluation.result", spanTrace
	c.Post("/v1/logs", logRequest(record)).Expect(http.StatusOK)
	assert.Equal(t, `[["rude","[REDACTED]"]]`, c.Read("/scores").Raw("scores.#.[value,comment]"))
}

func TestABadScoreIsRefusedWithItsCauseAndAlone(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	for body, cause := range map[string]string{
		`[]`:                                                                     "JSON object",
		`{"name":"n","value":1}`:                                                 "either trace_id or conversation_id",
		`{"traceId":"t","name":"n","value":1}`:                                   `no field "traceId"`,
		`{"trace_id":7,"name":"n","value":1}`:                                    "trace_id has the wrong type",
		`{"trace_id":"t","name":"a<b","value":1}`:                                "name must be",
		`{"trace_id":"t","name":"n"}`:                                            "value must be",
		`{"trace_id":"t","name":"n","value":{}}`:                                 "value must be",
		`{"trace_id":"t","name":"n","value":1e308}`:                              "value must lie",
		`{"trace_id":"t","name":"n","value":1,"comment":"\u0000"}`:               "comment must be",
		`{"trace_id":"t","name":"n","value":1,"time":"yesterday"}`:               "time must be",
		`{"conversation_id":"c","step_id":"s","name":"n","value":1}`:             "step_id needs trace_id",
		`{"trace_id":"t","name":"n","value":"` + strings.Repeat("x", 257) + `"}`: "a category must be",
	} {
		assert.Contains(t, c.Post("/scores", body).Expect(http.StatusBadRequest).Text("message"), cause)
	}
	batch := c.Post("/scores/batch", `{"name":"n"}`+"\n"+`{"id":"good","trace_id":"t","name":"n","value":1}`).Expect(http.StatusMultiStatus)
	assert.Equal(t, `[1,1,[400,202]]`, batch.Raw("[accepted,rejected,results.#.status]"))
	assert.Equal(t, []string{"good"}, scoreIDs(c, ""))
}

func TestWhoMayScore(t *testing.T) {
	t.Parallel()
	c, score := server.NewTenant(t), object{"trace_id": "t", "name": "n", "value": 1, "author": "someone else"}
	server.NewKey(t, object{"tenantId": c.Tenant, "scopes": []string{"read"}}).Post("/scores", score).Expect(http.StatusForbidden)
	server.NewKey(t, object{"tenantId": c.Tenant, "hmacSecret": strings.Repeat("s", 32)}).Post("/scores", score).Expect(http.StatusForbidden)
	server.Dashboard(t).Post("/scores?tenant="+c.Tenant, score).Expect(http.StatusUnauthorized)
	server.Admin(t).Post("/scores", score).Expect(http.StatusBadRequest)

	server.NewKey(t, object{"tenantId": c.Tenant, "scopes": []string{"write"}, "label": "app"}).Post("/scores", score).Expect(http.StatusAccepted)
	server.Admin(t).Post("/scores?tenant="+c.Tenant, score).Expect(http.StatusAccepted)
	assert.ElementsMatch(t, []string{"app", "admin token"}, c.Read("/scores").Texts("scores.#.author"))
}

func TestScoresKeepToTheirProjectsRate(t *testing.T) {
	t.Parallel()
	c, _ := server.NewProject(t, object{"eventsPerSecond": 2})
	batch := c.Post("/scores/batch", slices.Repeat([]object{{"trace_id": "t", "name": "n", "value": 1}}, 3)).Expect(http.StatusMultiStatus)
	assert.Equal(t, `[202,202,429]`, batch.Raw("results.#.status"))
	assert.NotEmpty(t, batch.Header.Get("Retry-After"))
	assert.Len(t, scoreIDs(c, ""), 2)
}

func TestScoresAreErasedWithWhatTheyJudge(t *testing.T) {
	t.Parallel()
	c, other := server.NewTenant(t), server.NewTenant(t)
	for _, client := range []apitest.Key{c, other} {
		client.Send(scoredRun("a", object{"conversation_id": "c"}), scoredRun("b", object{"conversation_id": "c"}))
		giveScores(client, object{"id": "c", "conversation_id": "c", "name": "n", "value": 1})
		for _, trace := range []string{"a", "b", "never", "other"} {
			giveScores(client, object{"id": trace, "trace_id": trace, "name": "n", "value": 1})
		}
	}
	server.Erase(t, object{"tenantId": c.Tenant, "sessionId": "s-a"})
	assert.ElementsMatch(t, []string{"b", "c", "never", "other"}, scoreIDs(c, ""))
	server.Erase(t, object{"tenantId": c.Tenant, "traceId": "b"})
	server.Erase(t, object{"tenantId": c.Tenant, "traceId": "never"})
	assert.Equal(t, []string{"other"}, scoreIDs(c, ""))
	server.Erase(t, object{"tenantId": c.Tenant, "wholeTenant": true})
	assert.Empty(t, scoreIDs(c, ""))
	assert.Len(t, scoreIDs(other, ""), 5)

	giveScores(c, object{"id": "later", "trace_id": "a", "name": "n", "value": 1})
	assert.Equal(t, []string{"later"}, scoreIDs(c, ""))
}
