package blackbox

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestPodsShareOneRateLimit(t *testing.T) {
	t.Parallel()
	const limit = 4
	key := server.NewKey(t, object{"rateLimitRpm": limit})
	opened := time.Now()
	batch, _ := numbered(10)

	for i, reply := range []apitest.Reply{
		key.Pod(0).Post("/events", event("a")).Expect(http.StatusAccepted),
		key.Pod(1).Post("/events", event("a")).Expect(http.StatusOK),
		key.Pod(0).Post("/events", "{}").Expect(http.StatusBadRequest),
		key.Pod(1).Post("/v1/events/batch", batch).Expect(http.StatusAccepted),
	} {
		assert.Equal(t, strconv.Itoa(limit), reply.Header.Get("X-RateLimit-Limit"))
		assert.Equal(t, strconv.Itoa(limit-1-i), reply.Header.Get("X-RateLimit-Remaining"))
		reset, err := strconv.ParseInt(reply.Header.Get("X-RateLimit-Reset"), 10, 64)
		require.NoError(t, err)
		refill := time.Duration(i+1) * time.Minute / limit
		assert.WithinRange(t, time.Unix(reset, 0), opened.Add(refill-time.Second), time.Now().Add(refill+time.Second))
	}

	for pod, path := range []string{"/events", "/v1/events/batch"} {
		reply := key.Pod(pod).Post(path, event("late")).Expect(http.StatusTooManyRequests)
		assert.Equal(t, limit, reply.Int("limit"))
		assert.Equal(t, reply.Raw("retryAfter"), reply.Header.Get("Retry-After"))
		assert.InDelta(t, 8, reply.Int("retryAfter"), 7, "the wait is for one request, not for the minute")
		assert.Equal(t, "0", reply.Header.Get("X-RateLimit-Remaining"))
	}

	// The limit is the key's, and only on writes.
	assert.NotContains(t, timeline(key.Client, ""), "late")
	server.NewKey(t, object{"tenantId": key.Tenant, "rateLimitRpm": limit}).Send(event("late"))
}

func TestRateLimitIsExactUnderConcurrency(t *testing.T) {
	t.Parallel()
	key := server.NewKey(t, object{"rateLimitRpm": 20})
	events, _ := numbered(32)
	start := time.Now()
	statuses := postAtOnce(t, key.Client, events)
	accepted, refilled := statuses[http.StatusAccepted], int(time.Since(start)/(time.Minute/20))
	assert.GreaterOrEqual(t, accepted, 20)
	assert.LessOrEqual(t, accepted, 20+refilled)
	assert.Equal(t, 32-accepted, statuses[http.StatusTooManyRequests])
	assert.Equal(t, accepted, key.Read("/metrics").Int("accepted"))
}

func TestRateLimitDefaultAndNone(t *testing.T) {
	t.Parallel()
	limit := func(key apitest.Key) []string {
		return key.Post("/events", event("e")).Expect(http.StatusAccepted).Header.Values("X-RateLimit-Limit")
	}
	assert.Equal(t, []string{"60000"}, limit(server.NewTenant(t)))
	assert.Empty(t, limit(server.NewKey(t, object{"rateLimitRpm": 0})))
}
