//go:build upgrade

package upgrade

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

// oddEvents are what a store is most likely to change, in the order of their timeline.
func oddEvents(session string) []string {
	var noise strings.Builder
	for noise.Len() < 900<<10 {
		noise.WriteString(rand.Text())
	}
	at := func(time, id, rest string) string {
		return fmt.Sprintf(`{"specversion":"0.2.0","id":"%s%s","time":%q,"source":"agent://odd","type":"task.updated","session_id":%[1]q,"trace_id":%[1]q,%[4]s}`,
			session, id, time, rest)
	}
	const noon = "2026-06-05T12:00:00Z"
	return []string{
		at("1969-12-31T23:59:59.5Z", "-before-1970", `"payload":{}`),
		at("2026-06-05T13:59:59.123456789+02:00", "-zone", `"payload":{}`),
		// The rest have one time, so that only their arrival orders them.
		at(noon, "-numbers", `"payload":{"big":9007199254740993,"huge":123456789012345678901234567890,"spelled":[1.0,-0.0,1E+2,1e-7,0.10]}`),
		at(noon, "-escapes", `"payload":{"nul":"a\u0000b","half":"\ud83d","same":["é","\u00e9","\u00E9","\/","\u2028"],"raw":"日本😀<&>"}`),
		at(noon, "-members", `"x-unknown":{"z":1,"a":[null,true]},"subject":null,"labels":{"env":"prod"},"payload":{"b":1,"a":2,"a":3,"":{}}`),
		at(noon, "-like-ids", `"payload":{"hex":"00ff00ff00ff00ff","upper":"00FF00FF00FF00FF","odd":"abcdef0123456789a",`+
			`"uuid":"123e4567-e89b-12d3-a456-426614174000","time":"2026-06-05T12:00:00.000Z","envelope":"\"session_id\":\"x\",\"payload\":{"}`),
		at(noon, `/a b?#%\"日本`, `"payload":{}`),
		at(noon, "-deep", `"payload":{"deep":`+strings.Repeat("[", 120)+strings.Repeat("]", 120)+`}`),
		at(noon, "-repetitive", `"payload":{"text":"`+strings.Repeat("again and ", 10_000)+`"}`),
		at(noon, "-large", `"payload":{"text":"`+noise.String()+`"}`),
		event(session+"-other-order", session).JSON(),
		at("2999-01-01T00:00:00Z", "-far-future", `"payload":{}`),
	}
}

func numbered(session string, from, to int) (events []string) {
	for i := from; i < to; i++ {
		events = append(events, event(fmt.Sprint(session, "-", i), session).With("payload", apitest.Object{"n": i}).JSON())
	}
	return events
}

func testEvents(t *testing.T, u *upgrade) {
	sessions := map[string][]string{"odd": oddEvents("odd"), "long": numbered("long", 0, 2500)}
	for i, session := range []string{"..", "a/b c?%", "日本😀", strings.Repeat("s", 1024)} {
		sessions[session] = []string{event(fmt.Sprint("in-", i), session).JSON()}
	}
	key, neighbour := u.release.NewTenant(t), u.release.NewKey(t, apitest.Object{"tenantId": "Acme / 日本 *"})
	for session, events := range sessions {
		send(t, key, events...)
		assertTimeline(t, key, session, events)
	}
	sameID := event("long-0", "long").With("payload", apitest.Object{"whose": "the neighbour's"}).JSON()
	send(t, neighbour, sameID)
	assertTimeline(t, neighbour, "long", []string{sameID})

	today := u.replace(t)
	key = today.with(t, key)
	for session, events := range sessions {
		assertTimeline(t, key, session, events)
	}
	for _, sent := range sessions["odd"] {
		id := gjson.Get(sent, "id").Str
		assert.True(t, sent == key.Read("/stored-events/-?id="+url.QueryEscape(id)).Raw("@this"), "the event %s differs", id)
	}
	assertTimeline(t, today.with(t, neighbour), "long", []string{sameID})
	assert.Equal(t, 1, today.Dashboard(t).Read("/metrics?tenant="+url.QueryEscape(neighbour.Tenant)).Int("accepted"))

	// A session goes on, live, with one event that is earlier than all of the release's and one that is level with them.
	stream := key.Stream("/stream")
	earlier, level := event("earlier", "long").At("2026-06-05T11:00:00Z").JSON(), event("level", "long").JSON()
	send(t, key, earlier, level)
	assert.Equal(t, []string{"earlier", "level"}, stream.EventIDs(2))
	assertTimeline(t, key, "long", slices.Concat([]string{earlier}, sessions["long"], []string{level}))
	assert.Equal(t, 2502, key.Read("/sessions/long").Int("event_count"))
}

func testResends(t *testing.T, u *upgrade) {
	key := u.release.NewTenant(t)
	first, operation := event("first", "ses"), event("operation", "ses").With("idempotency_key", "once")
	send(t, key, first.JSON(), operation.JSON())
	sendSpans(key)
	spans := timeline(key, spanTrace)

	key = u.replace(t).with(t, key)
	changed := first.At("2026-06-06T00:00:00Z").With("payload", apitest.Object{"changed": true})
	last := event("last", "ses").JSON()
	send(t, key, changed.JSON(), operation.With("id", "retry").JSON(), last)
	sendSpans(key)
	assertTimeline(t, key, "ses", []string{first.JSON(), operation.JSON(), last})
	assertTimeline(t, key, spanTrace, spans)
	assert.Equal(t, 3+len(spans), key.Read("/metrics").Int("accepted"))
}

func testBacklog(t *testing.T, u *upgrade) {
	key := u.release.NewTenant(t)
	sessions := map[string][]string{"odd": oddEvents("odd")}
	// Enough sessions to reach every partition. Each has begun before the backlog does.
	for i := range 60 {
		session := fmt.Sprint("ses", i)
		sessions[session] = numbered(session, 0, 20)
		send(t, key, sessions[session][0])
	}
	require.Equal(t, 60, key.Read("/metrics").Int("accepted"))
	spansTenant := u.release.NewTenant(t)

	u.holdBack(t)
	var backlog []string
	for _, events := range sessions {
		backlog = append(backlog, events...)
	}
	send(t, key, backlog...)
	sendSpans(spansTenant)
	require.Equal(t, 60, key.Read("/metrics?consistency=eventual").Int("accepted"), "the release was to store no more")

	today := u.replace(t)
	key = today.with(t, key)
	awaitCount(t, key, len(backlog))
	for session, events := range sessions {
		assertTimeline(t, key, session, events)
	}
	awaitCount(t, today.with(t, spansTenant), spanCount)
	assert.Equal(t, spanTokens, today.with(t, spansTenant).Read("/workflows/"+spanTrace).Int("usage.total_tokens"))
}

// awaitCount is for events that no read waits for, since Redis may have forgotten them.
func awaitCount(t *testing.T, key apitest.Key, events int) {
	t.Helper()
	key.ReadUntil("/metrics", func(r apitest.Reply) bool { return r.Int("accepted") == events })
}

func testDeadLetters(t *testing.T, u *upgrade) {
	key := u.release.NewKey(t, apitest.Object{"tenantId": "refused"})
	u.exec(t, `CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE data_exception; END $$;
		CREATE TRIGGER refuse BEFORE INSERT ON events FOR EACH ROW WHEN (NEW.tenant = 'refused') EXECUTE FUNCTION refuse()`)
	kept := event("kept", "ses").WithRaw("payload", `{"n":9007199254740993}`).JSON()
	send(t, key, event("erased", "ses-erased").JSON(), kept)
	u.release.Admin(t).ReadUntil("/admin/dead-letters", func(r apitest.Reply) bool { return r.Int("total") == 2 })
	// The release goes past a dead letter after it has written it, and a read waits for that.
	require.Empty(t, timeline(key, "ses"))
	u.exec(t, `DROP FUNCTION refuse CASCADE`)
	u.release.Erase(t, apitest.Object{"tenantId": key.Tenant, "sessionId": "ses-erased"})
	const keptLetter = `dead_letters.#(event_id=="kept")`
	listed := u.release.Admin(t).Read("/admin/dead-letters").Raw(keptLetter)

	today := u.replace(t)
	key = today.with(t, key)
	letters := today.Admin(t).Read("/admin/dead-letters")
	assert.JSONEq(t, listed, letters.Raw(keptLetter))
	assert.NotContains(t, letters.Raw("dead_letters"), "ses-erased")
	assert.Equal(t, 2, today.Admin(t).Post("/admin/dead-letters/replay", nil).Expect(http.StatusOK).Int("replayed"))
	// A read waits for this event, which follows the erased one in its partition.
	after := event("after", "ses-erased").JSON()
	send(t, key, after)
	assertTimeline(t, key, "ses-erased", []string{after})
	awaitCount(t, key, 2)
	assertTimeline(t, key, "ses", []string{kept})
	assert.Zero(t, today.Admin(t).Read("/admin/dead-letters").Int("total"))
}

func testRejections(t *testing.T, u *upgrade) {
	key := u.release.NewTenant(t)
	key.Post("/events", event("bad", "ses").Without("payload")).Expect(http.StatusBadRequest)
	key.ReadUntil("/rejections", func(r apitest.Reply) bool { return r.Int("rejections.#") == 1 })
	listed := record(t, key.Client, "/rejections")
	// `aep dev` saves them every 2 s, and may be about to be killed.
	time.Sleep(4 * time.Second)

	listed.assertSame(t, u.replace(t).with(t, key).Client)
}
