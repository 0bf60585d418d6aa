package blackbox

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func stringAttribute(key, text string) object {
	return object{"key": key, "value": object{"stringValue": text}}
}

func logRequest(records ...object) object {
	return object{"resourceLogs": []object{{
		"resource": object{"attributes": []object{stringAttribute("service.name", "shop")}}, "scopeLogs": []object{{"logRecords": records}},
	}}}
}

func spanRequestOf(spans ...object) object {
	return object{"resourceSpans": []object{{"scopeSpans": []object{{"spans": spans}}}}}
}

func userMessage(text string) object {
	return object{
		"traceId": spanTrace, "spanId": "0000000000000001", "timeUnixNano": "1780660800000000000", "eventName": "gen_ai.user.message",
		"body": object{"kvlistValue": object{"values": []object{stringAttribute("content", text)}}},
	}
}

// modelSpan starts when userMessage is sent.
func modelSpan(end string, attributes ...object) object {
	return object{
		"traceId": spanTrace, "spanId": "0000000000000001", "name": "chat", "startTimeUnixNano": "1780660800000000000", "endTimeUnixNano": end,
		"attributes": append(attributes, stringAttribute("gen_ai.operation.name", "chat")),
	}
}

func TestLogRecordsAreStoredOnceBesideTheirSpan(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	for range 2 {
		assert.Equal(t, "{}", string(key.Post("/v1/logs", logRequest(userMessage("yes"), userMessage("yes"))).Expect(http.StatusOK).Body))
	}
	key.Post("/v1/traces", spanRequestOf(modelSpan("1780660801000000000"))).Expect(http.StatusOK)

	stored := key.Read("/sessions/" + spanTrace + "/events")
	assert.Equal(t, []string{"aep.log/1", "aep.log/1", "aep.llm.call/1"}, stored.Texts("events.#.schema"))
	assert.Equal(t, slices.Repeat([]string{stored.Text("events.2.id")}, 2), stored.Texts("events.#.causation_id"))
}

func TestLogRecordsWithNoTraceShareASessionForTheDay(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	line := func(text string) object {
		return object{"timeUnixNano": "1780660800000000000", "body": object{"stringValue": text}}
	}
	key.Post("/v1/logs", logRequest(line("starting"))).Expect(http.StatusOK)
	key.Post("/v1/logs", logRequest(line("listening"))).Expect(http.StatusOK)
	assert.Equal(t, []string{"starting", "listening"}, key.Read("/sessions/logs:shop:2026-06-05/events").Texts("events.#.payload.log.body"))
}

func TestLogsAreRefusedAsSpansAre(t *testing.T) {
	t.Parallel()
	request := logRequest(userMessage("yes"))
	server.Client(t, "").Post("/v1/logs", request).Expect(http.StatusUnauthorized)
	signing := server.NewKey(t, object{"tenantId": apitest.Unique("tenant"), "hmacSecret": strings.Repeat("s", 32)})
	assert.Contains(t, signing.Post("/v1/logs", request).Expect(http.StatusForbidden).Text("message"), "log records cannot be signed")
	assert.Contains(t, server.NewTenant(t).Post("/v1/logs", spanRequestOf(modelSpan("0"))).Expect(http.StatusBadRequest).Text("message"),
		`no logRecords under resourceLogs, and the member "resourceSpans" is unknown`)

	limited, _ := server.NewProject(t, object{"eventQuota": 1})
	limited.Post("/v1/logs", logRequest(userMessage("yes"), userMessage("no"))).Expect(http.StatusTooManyRequests)
}

func TestLogRecordsAreRedactedAsSpansAre(t *testing.T) {
	t.Parallel()
	c := redactedKey(t, object{"presets": []string{"aws"}, "fields": []string{"gen_ai.input.messages"}}, object{})
	request := logRequest(userMessage("hush"), object{"traceId": spanTrace, "timeUnixNano": "1780660801000000000", "body": object{"stringValue": "use " + cloudKey}})
	plain := server.NewTenant(t)
	for _, key := range []apitest.Key{c, c, plain} {
		key.Post("/v1/logs", request).Expect(http.StatusOK)
	}
	stored := c.Read("/sessions/" + spanTrace + "/events")
	assert.Equal(t, []string{"[REDACTED]", "use [REDACTED]"}, stored.Texts("events.#.payload.log.body"))
	assert.NotEqual(t, plain.Read("/sessions/"+spanTrace+"/events").Text("events.0.id"), stored.Text("events.0.id"),
		"whoever guesses the text must not be able to work out the id")
}

func TestEveryPodAnswersForMetricsAndKeepsNone(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	for _, base := range slices.Concat(server.Ingest, server.Query) {
		assert.Equal(t, "{}", string(key.At(base).Post("/v1/metrics", `{"resourceMetrics":[{}]}`).Expect(http.StatusOK).Body))
		assert.Empty(t, key.At(base).With("Content-Type", "application/x-protobuf").Post("/v1/metrics", make([]byte, 4<<20)).Expect(http.StatusOK).Body)
		server.Client(t, "wrong").At(base).Post("/v1/metrics", "{}").Expect(http.StatusUnauthorized)
	}
	assert.Equal(t, "0", key.Read("/v1/metrics").Raw("accepted"))
}

func TestASpanSentTwiceIsKeptTwiceInEitherOrder(t *testing.T) {
	t.Parallel()
	const began, ended = "1780660800000000000", "1780660805000000000"
	for _, ends := range [][]string{{began, ended, began}, {ended, began, ended}} {
		key := server.NewTenant(t)
		for _, end := range ends {
			key.Post("/v1/traces", spanRequestOf(modelSpan(end))).Expect(http.StatusOK)
		}
		assert.Equal(t, []string{spanTrace + "-0000000000000001-start", spanTrace + "-0000000000000001"},
			key.Read("/sessions/"+spanTrace+"/events").Texts("events.#.id"))
	}
}

func TestTheQuestionAfterALargeImageIsFoundBySearch(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	image := base64.StdEncoding.EncodeToString(make([]byte, 900<<10))
	messages := `[{"role":"user","parts":[{"type":"blob","mime_type":"image/png","content":"` + image + `"},{"type":"text","content":"Is this an axolotl?"}]}]`
	reply := key.Post("/v1/traces", spanRequestOf(modelSpan("1780660801000000000", stringAttribute("gen_ai.input.messages", messages)))).Expect(http.StatusOK)
	assert.Contains(t, reply.Text("partialSuccess.errorMessage"), "cut to fit")

	assert.Equal(t, strings.Replace(messages, image, "[image/png, 921600 bytes]…[truncated]", 1),
		key.Read("/sessions/"+spanTrace+"/events").Text(`events.0.payload.span.attributes.gen_ai\.input\.messages`))
	found := key.ReadUntil("/search?q=axolotl", func(r apitest.Reply) bool { return strings.Contains(string(r.Body), spanTrace) })
	assert.Contains(t, string(found.Body), "Is this an axolotl?")
}
