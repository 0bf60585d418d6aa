//go:build overload && linux

package overload

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestStalledUploadsGiveWay(t *testing.T) {
	p := start(t)
	overHTTP := p.dial(p.ingest, p.head("POST /v1/events/batch", 1<<20)+" ")
	rest, sender := io.Pipe()
	defer sender.Close()
	overGRPC := make(chan int, 1)
	go func() {
		overGRPC <- p.post(grpcExport, "", rest)
		_ = rest.Close()
	}()
	_, err := io.WriteString(sender, grpcPrefix(0, 27<<20+1)+strings.Repeat(" ", 27<<20))
	require.NoError(t, err)

	// A body can go to a file, so only connections make memory short.
	p.key.Once().Post("/v1/events/batch", strings.Repeat(" ", 31<<20)).Expect(http.StatusAccepted)
	for range 1500 {
		p.dial(p.ingest, p.head("POST /events", 1<<20))
	}
	for deadline := time.Now().Add(apitest.Patience); len(overGRPC) == 0; time.Sleep(100 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "the stalled call was kept")
		p.dial(p.ingest, p.head("POST /events", 1<<20))
	}
	assert.Equal(t, http.StatusServiceUnavailable, overHTTP.status(t))
	assert.Equal(t, unavailable, <-overGRPC)
}

func TestThousandsOfUploadsThatNeverStartGiveWay(t *testing.T) {
	p := start(t)
	for range 4000 {
		p.dial(p.ingest, p.head("POST /events", 1<<20))
	}
	p.eventually(http.MethodPost, "/events", largeEvent("e")).Expect(http.StatusAccepted)
}

func TestAnUnreadBatchReplyGivesWay(t *testing.T) {
	p := start(t)
	batch := strings.Repeat(`{"id":"`+strings.Repeat("x", 1000)+`"}`+strings.Repeat(" ", 2000)+"\n", 10_000)
	require.Equal(t, http.StatusMultiStatus, p.dial(p.ingest, p.head("POST /v1/events/batch", len(batch))+batch).status(t))
	p.eventually(http.MethodPost, "/v1/events/batch", strings.Repeat(" ", 31<<20)).Expect(http.StatusAccepted)
}

func TestSilentConnectionsAreClosed(t *testing.T) {
	p := start(t)
	var silent []connection
	for _, api := range p.apis() {
		silent = append(silent,
			p.dial(api, ""),
			p.dial(api, "GET /livez HTTP/1.1\r\nHost: loc"),
			p.dial(api, "POST /events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 10\r\n\r\n")) // no key, so no route reads its body
	}
	for _, c := range silent {
		c.requireClosed(t)
	}
}

func TestIdleConnectionsMakeRoom(t *testing.T) {
	p := start(t, "MAX_CONNECTIONS=100")
	stream := p.key.Stream("/stream")
	for _, api := range p.apis() {
		var idle []connection
		for range 300 {
			c := p.dial(api, p.head("GET /livez", 0))
			require.Equal(t, http.StatusOK, c.status(t))
			idle = append(idle, c)
		}
		for _, c := range idle[:150] {
			c.requireClosed(t)
		}
	}
	p.key.Send(apitest.NewEvent("e"))
	stream.Expect("event.received")

	for range 300 {
		p.dial(p.ingest, p.head("POST /events", 100))
	}
	assert.Equal(t, http.StatusOK, p.dial(p.ingest, p.head("GET /livez", 0)).status(t))
}

func TestAsManySlowHeadersAsAPodTakes(t *testing.T) {
	var fields strings.Builder
	for i := range 3000 {
		fields.WriteString(strconv.FormatInt(int64(i), 36) + ":\n")
	}
	const opening = "POST /events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 10\r\n"
	p := start(t)
	for _, api := range p.apis() {
		for _, headers := range []string{"Cookie: " + strings.Repeat("x", 19<<10), fields.String(), fields.String() + "\n"} {
			var slow []connection
			for range 6000 {
				slow = append(slow, p.dial(api, opening+headers))
			}
			assert.Equal(t, http.StatusOK, p.dial(api, p.head("GET /livez", 0)).status(t))
			for _, c := range slow {
				_ = c.Close()
			}
		}
	}
}

func TestStalledExportsGiveWay(t *testing.T) {
	p := start(t)
	for i := range 20 {
		p.key.Send(largeEvent(strconv.Itoa(i)))
	}
	p.key.Read("/sessions/large")
	for path, clients := range map[string]int{"/sessions/large/export": 400, "/export?format=parquet": 40} {
		var stalled []connection
		for range clients {
			stalled = append(stalled, p.dial(p.query, p.head("GET "+path, 0)))
		}
		for _, c := range stalled {
			require.Contains(t, []int{http.StatusOK, http.StatusServiceUnavailable}, c.status(t))
		}
		p.key.Once().Read("/sessions")
		assert.Equal(t, 20, p.eventually(http.MethodGet, "/sessions/large/export", nil).Int("events.#"))
	}
}

func TestStalledStreamsHoldLittle(t *testing.T) {
	p := start(t, "MAX_SSE_PER_TENANT=1000")
	for range 999 {
		require.Equal(t, http.StatusOK, p.dial(p.query, p.head("GET /stream", 0)).status(t))
	}
	stream := p.key.Stream("/stream")
	for i := range 6 {
		event := largeEvent(strconv.Itoa(i))
		p.key.Send(event)
		require.True(t, event.JSON() == stream.Expect("event.received").Data, "the frame is not the event")
	}
}
