package blackbox

import (
	"encoding/base64"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func langfuseClient(t *testing.T, secretKey string) apitest.Client {
	return server.Client(t, "").With("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("pk-lf-old:"+secretKey)))
}

func TestLangfusesRoutesAloneTakeAKeyAsAPassword(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	reader := server.NewKey(t, object{"tenantId": key.Tenant, "scopes": []string{"read"}})
	for secret, status := range map[string]int{"": http.StatusUnauthorized, "sk-lf-old": http.StatusUnauthorized, reader.Raw: http.StatusForbidden} {
		c := langfuseClient(t, secret)
		c.Get("/api/public/projects").Expect(status)
		for _, path := range []string{"/otel/v1/traces", "/scores", "/ingestion"} {
			c.Post("/api/public"+path, "{}").Expect(status)
		}
	}

	c := langfuseClient(t, key.Raw)
	assert.Equal(t, key.Tenant, c.Read("/api/public/projects").Text("data.0.name"))
	c.Post("/api/public/otel/v1/traces", `{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"`+spanTrace+`","spanId":"eee19b7ec3c1b174"}]}]}]}`).Expect(http.StatusOK)
	assert.Equal(t, 1, storedSpans(key))
	c.Post("/v1/traces", "{}").Expect(http.StatusUnauthorized)
	c.Get("/sessions").Expect(http.StatusUnauthorized)
	langfuseClient(t, "a proxy's").With("X-Api-Key", key.Raw).Read("/api/public/projects")
}

func TestLangfusesScoresComeAloneInListsOrAsEvents(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	c := langfuseClient(t, key.Raw)
	score := func(id, value any) object {
		return object{"id": id, "traceId": spanTrace, "name": "n", "value": value, "metadata": object{"a": 1}}
	}

	assert.Equal(t, "one", c.Post("/api/public/scores", score("one", 1)).Expect(http.StatusOK).Text("id"))
	assert.Equal(t, "id has the wrong type.", c.Post("/api/public/scores", score(7, 1)).Expect(http.StatusBadRequest).Text("message"))
	c.Post("/api/public/scores", []object{score("listed", "good")}).Expect(http.StatusAccepted)
	assert.Equal(t, `[1,1,"Score 1: value must be a number or a string."]`,
		c.Post("/api/public/scores", []object{score("bad", nil), score("beside", 0)}).Expect(http.StatusMultiStatus).Raw("[accepted,rejected,errors.0.message]"))

	for range 2 {
		reply := c.Post("/api/public/ingestion", object{"batch": []any{
			object{"id": "trace", "type": "trace-create", "body": object{"id": "t"}},
			object{"id": "event", "type": "score-create", "timestamp": "2026-06-05T12:00:00.000Z", "body": score(nil, 1)},
			"stray",
		}}).Expect(http.StatusMultiStatus)
		assert.Equal(t, `[["event"],["trace",""]]`, reply.Raw("[successes.#.id,errors.#.id]"))
		assert.Contains(t, reply.Text("errors.0.message"), "by OpenTelemetry")
	}
	c.Post("/api/public/ingestion", "[]").Expect(http.StatusBadRequest)

	assert.ElementsMatch(t, []string{"one", "listed", "beside", "event"}, scoreIDs(key, "trace_id="+spanTrace))
	assert.Equal(t, []string{"event"}, scoreIDs(key, "until=2026-06-06T00:00:00Z"))
}

func TestLangfusesScoresAreTakenWholeOrSentAgain(t *testing.T) {
	t.Parallel()
	key, _ := server.NewProject(t, object{"eventsPerSecond": 1})
	c, scores := langfuseClient(t, key.Raw), slices.Repeat([]object{{"sessionId": "c", "name": "n", "value": 1}}, 150)
	c.Post("/api/public/scores", scores).Expect(http.StatusAccepted)
	assert.NotEmpty(t, c.Post("/api/public/scores", scores).Expect(http.StatusTooManyRequests).Header.Get("Retry-After"))
	assert.Len(t, scoreIDs(key, "limit=500"), len(scores))
}

func TestTheRestOfLangfusesAPISaysWhatIsOffered(t *testing.T) {
	t.Parallel()
	c := langfuseClient(t, server.NewTenant(t).Raw)
	for path, status := range map[string]int{"/v2/prompts/greeting": http.StatusNotFound, "/scores": http.StatusMethodNotAllowed} {
		assert.Contains(t, c.Get("/api/public"+path).Expect(status).Text("message"), "it has no prompts")
	}
}

func TestLangfusesLinkLeadsToTheRun(t *testing.T) {
	t.Parallel()
	tenant := apitest.Unique("a")
	id := langfuseClient(t, server.NewKey(t, object{"tenantId": tenant + "/b&c"}).Raw).Read("/api/public/projects").Text("data.0.id")
	assert.Equal(t, "../../../dashboard#/workflows?id="+spanTrace+"&tenant="+tenant+"%2Fb%26c",
		server.Client(t, "").Get("/project/"+id+"/traces/"+spanTrace).Expect(http.StatusFound).Header.Get("Location"))
}
