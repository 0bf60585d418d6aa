package blackbox

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"
)

func TestImportedHistoryCallsNoWebhook(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	url, next := receiver(t)
	id := c.Post("/webhooks", object{"target_url": url, "event_types": []string{"task.failed", "error.raised", "session.failed"}}).Text("id")

	history := c.With("X-AEP-Import", "true")
	history.Send(event("a").In("old").Of("task.created"))
	c.Read("/sessions/old/events") // so that it is stored as running first
	history.Post("/v1/events/batch", "["+event("b").In("old").Of("task.failed").JSON()+"]").Expect(http.StatusAccepted)
	const span = `{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"5b8efff798038103d269b633813fc60c","spanId":"eee19b7ec3c1b174",
		"name":"plan","startTimeUnixNano":"1780660800000000000","endTimeUnixNano":"1780660801000000000","status":{"code":2}}]}]}]}`
	for _, duplicates := range []string{"0", "1"} {
		assert.Equal(t, duplicates, history.Post("/v1/traces", span).Expect(http.StatusOK).Header.Get("X-AEP-Duplicates"))
	}
	assert.Equal(t, `["failed","failed"]`, c.Read("/sessions").Raw("sessions.#.status"))

	// A session that began as history and fails now is news, and falls due after those above.
	history.Send(event("c").In("new").Of("task.created"))
	c.Read("/sessions/new/events")
	c.Send(event("d").In("new").Of("task.failed"))
	for _, want := range []string{`["task.failed","d"]`, `["session.failed","d"]`} {
		assert.Equal(t, want, gjson.GetBytes(next().body, "[event_type,event.id]").Raw)
	}
	assert.Equal(t, `["d","d"]`, settledDeliveries(t, c.Client, id).Raw("deliveries.#.event_id"))
}
