package blackbox

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

const (
	maxEventBytes  = 1 << 20
	maxBatchBytes  = 32 << 20
	maxBatchEvents = 10_000
	maxDepth       = 128
	maxIDBytes     = 1024
)

// noise returns n bytes of text that compresses badly.
func noise(n int) string {
	random := make([]byte, n)
	rand.Read(random)
	return base64.RawURLEncoding.EncodeToString(random)[:n]
}

func eventOfSize(id string, size int) apitest.Event {
	e := event(id).With("subject", "")
	return e.With("subject", noise(size-len(e.JSON())))
}

func TestEventSizeLimit(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	stream := key.Stream("/stream")
	largest := eventOfSize("largest", maxEventBytes).JSON()
	key.Send(largest)
	assert.True(t, largest == stream.Expect("event.received").Data, "the frame is not the event")

	tooLarge := eventOfSize("too-large", maxEventBytes+1)
	key.Post("/events", tooLarge).Expect(http.StatusRequestEntityTooLarge)
	for _, encoding := range encodings {
		key.With("Content-Encoding", encoding).
			Post("/events", compress(t, encoding, event("inflated").JSON()+strings.Repeat(" ", maxEventBytes))).
			Expect(http.StatusRequestEntityTooLarge)
	}
	batch := key.Post("/v1/events/batch", []apitest.Event{event("before"), tooLarge, event("after")}).Expect(http.StatusMultiStatus)
	assert.Equal(t, "[202,413,202]", batch.Raw("results.#.status"))

	page := key.Read("/sessions/ses/events")
	assert.Equal(t, []string{"largest", "before", "after"}, page.Texts("events.#.id"))
	assert.True(t, largest == page.Raw("events.0"), "the stored event is not the one sent")
	assert.Equal(t, slices.Repeat([]string{"too_large"}, 2+len(encodings)), key.Read("/rejections").Texts("rejections.#.reason"))
}

func TestBatchSizeLimit(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	c := key.With("Content-Encoding", "zstd")
	padded := func(id string, size int) []byte {
		text := "[" + event(id).JSON() + "]"
		return compress(t, "zstd", text+strings.Repeat(" ", size-len(text)))
	}
	c.Post("/v1/events/batch", padded("fits", maxBatchBytes)).Expect(http.StatusAccepted)
	c.Post("/v1/events/batch", padded("over", maxBatchBytes+1)).Expect(http.StatusRequestEntityTooLarge)

	assert.Equal(t, []string{"fits"}, timeline(key.Client, ""))
}

func TestBatchLengthLimit(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	line := event("e").JSON() + "\n"
	refusal := key.Post("/v1/events/batch", strings.Repeat(line, maxBatchEvents+1)).Expect(http.StatusRequestEntityTooLarge)
	assert.Regexp(t, "10,?000", refusal.Text("message"))

	reply := key.Post("/v1/events/batch", strings.Repeat(line, maxBatchEvents)).Expect(http.StatusAccepted)
	assert.Equal(t, 1, reply.Int("accepted"))
	assert.Equal(t, maxBatchEvents-1, reply.Int("duplicates"))
}

func TestNestingLimit(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	nested := func(id string, depth int) apitest.Event {
		arrays := depth - 2 // the envelope and the payload are a level each
		return event(id).WithRaw("payload", `{"a":`+strings.Repeat("[", arrays)+strings.Repeat("]", arrays)+"}")
	}
	key.Send(nested("single", maxDepth))
	assert.Contains(t, problems(key.Client, nested("over", maxDepth+1))[0], "128")

	batch := key.Post("/v1/events/batch", []apitest.Event{nested("over", maxDepth+1), nested("batched", maxDepth)})
	assert.Equal(t, "[400,202]", batch.Raw("results.#.status"))
	assert.Equal(t, []string{"single", "batched"}, timeline(key.Client, ""))
}

func TestIDLimits(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	longest := event("e")
	for _, field := range []string{"id", "source", "session_id", "trace_id", "parent_session_id", "causation_id", "idempotency_key"} {
		longest[field] = noise(maxIDBytes)
		assert.Equal(t, []string{"/" + field + " must NOT have more than 1024 bytes"},
			problems(key.Client, event("e").With(field, strings.Repeat("é", maxIDBytes/2)+"a")))
		assert.Equal(t, []string{"/" + field + ` must NOT contain NUL (\u0000)`},
			problems(key.Client, event("e").With(field, "a\x00b")))
	}
	key.Send(longest)

	assert.Equal(t, longest.JSON(), key.Read(fmt.Sprintf("/sessions/%s/events", longest["session_id"])).Raw("events.0"))
	assert.Equal(t, 1, key.Read(fmt.Sprintf("/workflows/%s", longest["trace_id"])).Int("session_count"))
}

func TestEveryIDCanBeReadBack(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	for _, id := range []string{"team/a b#1%20?x", "a+b", "/", "end/", "%", "会话😀", `"q"\;`, "a\r\nb", " ", "events", ".", ".."} {
		key.Send(event(id).In(id).With("trace_id", id))

		segment, query := url.PathEscape(id), ""
		if id == "." || id == ".." {
			segment, query = "-", "?id="+id
		}
		for route, field := range map[string]string{
			"/sessions/%s":        "session_id",
			"/sessions/%s/events": "events.0.id",
			"/sessions/%s/tree":   "session.session_id",
			"/sessions/%s/export": "events.0.id",
			"/workflows/%s":       "tree.0.session.trace_id",
			"/workflows/%s/graph": "nodes.0.id",
		} {
			assert.Equal(t, id, key.Read(fmt.Sprintf(route, segment)+query).Text(field), route)
		}
	}
}

func TestImpossibleIDsAreNoServerFault(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	for _, id := range []string{"%00", "%FF", strings.Repeat("a", maxIDBytes+1)} {
		for _, route := range []string{
			"/sessions/%s", "/sessions/%s/events", "/sessions/%s/tree", "/sessions/%s/export",
			"/workflows/%s", "/workflows/%s/graph", "/sessions?source=%s", "/sessions/ses/events?q=%s",
		} {
			assert.Less(t, key.Get(fmt.Sprintf(route, id)).Status, http.StatusInternalServerError, route)
		}
		assert.Less(t, server.Dashboard(t).Get("/sessions?tenant="+id).Status, http.StatusInternalServerError)
	}
}
