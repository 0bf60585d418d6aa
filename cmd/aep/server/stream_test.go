package server

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBatchThatWasStoredAndNeverPublishedIsAGap(t *testing.T) {
	r := newRig(t)
	front, consumer := r.start(Ingest|Query), r.start(Consumer)
	key := front.newKey("")
	watcher := front.stream(key)
	front.deliver(key, event("first", "s", ""))
	require.Empty(t, watcher.await(`"id":"first"`))
	require.Equal(t, 1, r.stored(), "the frame follows the insert")

	consumer.redis.cut()
	front.deliver(key, event("unheard", "s", ""))
	require.Empty(t, watcher.await("missed_batch"))
	r.awaitStored(2)
}

func TestStalledClientGetsAGapAndSlowsNobody(t *testing.T) {
	r := newRig(t)
	p := r.start(all)
	key := p.newKey("")
	stalled, keen := p.stream(key), p.stream(key)
	large := strings.Repeat("x", 1_000_000)
	for i := range 36 {
		p.deliver(key, event(fmt.Sprint("e", i), "s", large))
		keen.await(fmt.Sprintf(`"id":"e%d"`, i))
	}
	// On a slow machine the client has been cut off by now, which is as plain a signal.
	for frame := range stalled.frames {
		if strings.Contains(frame, "slow_client") {
			break
		}
		require.NotContains(t, frame, `"id":"e35"`, "the whole backlog was kept")
	}
}

func TestStreamLimits(t *testing.T) {
	p := newRig(t, "MAX_SSE_PER_TENANT=1").start(all)
	key := p.newKey("")
	p.stream(key)
	refused := p.get("/stream", key)
	require.Equal(t, 429, refused.status)
	require.Equal(t, "60", refused.header.Get("Retry-After"))
}
