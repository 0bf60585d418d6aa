package server

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A retry with a new id waits a while for the first attempt, which here failed and so never ends.
func TestRetriesThatWaitForTheirIdempotencyKeysHoldNobodyUp(t *testing.T) {
	const keys = 200
	p := newRig(t).start(all)
	retrying, other := p.newKey(""), p.newKey("")
	keyed := func(attempt string, key int) string {
		return fmt.Sprintf(`{"idempotency_key":"%d",`, key) + event(fmt.Sprint(attempt, key), "s", strings.Repeat("x", 10_000))[1:]
	}
	var first strings.Builder
	for key := range keys {
		first.WriteString(keyed("first", key) + "\n")
	}
	p.kafka.cut()
	requireRetryable(t, p.post("/v1/events/batch", retrying, first.String()))
	p.kafka.restore()
	p.deliver(other, event("after", "s", ""))

	// A busy machine may take longer than the wait, so one success is enough.
	for key := 0; ; key += 2 {
		require.Less(t, key, keys/10, "an event never overtook the retries")
		var retries sync.WaitGroup
		var answered atomic.Int32
		for i := range 2 { // as many as are published at once
			retries.Go(func() {
				assert.Equal(t, 200, p.post("/events", retrying, keyed("retry", key+i)).status)
				answered.Add(1)
			})
			eventually(t, "the retry waits", func() bool {
				return answered.Load() > 0 || p.metric("aep_ingest_inflight_bytes") > float64(10_000*(i+1))
			})
		}
		require.Equal(t, 202, p.send(other, fmt.Sprint("other", key)).status)
		overtook := p.metric("aep_ingest_inflight_bytes") > 20_000
		retries.Wait()
		if overtook {
			return
		}
	}
}
