package ratelimit_test

import (
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/embedded/embeddedtest"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/ratelimit"
)

// With this period, a bucket of 24 gets a token an hour, and so none during a test.
const day = 24 * time.Hour

var hourly = ratelimit.Bucket{Tenant: "t", ID: "key", Limit: 24}

func connect(t testing.TB) *redis.Conn {
	server := embeddedtest.Redis(t)
	conn, err := redis.Open(config.Redis{URL: server.URL, Dial: server.Dial}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func inHours(g ratelimit.Grant) ratelimit.Grant {
	g.Early, g.RetryAfter, g.FullAfter = g.Early.Round(time.Hour), g.RetryAfter.Round(time.Hour), g.FullAfter.Round(time.Hour)
	return g
}

func TestTheWaitIsForOneTokenAndARefusalCostsNone(t *testing.T) {
	conn := connect(t)
	take := func(tokens int) ratelimit.Grant { return inHours(ratelimit.New(conn, day).Take(hourly, tokens)) }
	assert.Equal(t, ratelimit.Grant{Tokens: 20, Remaining: 4, FullAfter: 20 * time.Hour}, take(20))
	assert.Equal(t, ratelimit.Grant{Tokens: 4, RetryAfter: time.Hour, FullAfter: day}, take(5))
	for range 3 {
		assert.Equal(t, ratelimit.Grant{RetryAfter: time.Hour, FullAfter: day}, take(100))
	}
}

func TestWhatIsBorrowedIsPaidFirst(t *testing.T) {
	l := ratelimit.New(connect(t), day)
	assert.Equal(t, ratelimit.Grant{Tokens: 30, FullAfter: 30 * time.Hour}, inHours(l.Borrow(hourly, 30, 0)))
	assert.Equal(t, 7*time.Hour, inHours(l.Take(hourly, 1)).RetryAfter)
	assert.Equal(t, ratelimit.Grant{RetryAfter: time.Hour, FullAfter: 30 * time.Hour}, inHours(l.Borrow(hourly, 5, 6*time.Hour)))
	assert.Equal(t, ratelimit.Grant{Tokens: 5, Early: 7 * time.Hour, FullAfter: 35 * time.Hour}, inHours(l.Borrow(hourly, 5, 7*time.Hour)))
	assert.Equal(t, 1000, l.Borrow(hourly, 1000, ratelimit.Forever).Tokens)

	for _, other := range []ratelimit.Bucket{
		{Tenant: "u", ID: "key", Limit: 24}, {Tenant: "t", ID: "other", Limit: 24}, {Tenant: "t", ID: "key", Limit: 25}, {Tenant: "t", ID: "key", Limit: math.MaxInt},
	} {
		assert.Equal(t, 24, l.Take(other, 24).Tokens, other)
	}
}

func TestABucketRefillsToItsLimitAndNoFurther(t *testing.T) {
	l := ratelimit.New(connect(t), 24*time.Millisecond)
	time.Sleep(3 * l.Take(hourly, 24).FullAfter)
	assert.Equal(t, 24, l.Take(hourly, 100).Tokens)
}

func TestPodsTogetherGrantTheLimit(t *testing.T) {
	conn := connect(t)
	var granted atomic.Int64
	var clients sync.WaitGroup
	for range 4 {
		pod := ratelimit.New(conn, day)
		for range 25 {
			clients.Go(func() { granted.Add(int64(pod.Take(hourly, 1).Tokens)) })
		}
	}
	clients.Wait()
	assert.EqualValues(t, 24, granted.Load())
}

func TestWithoutRedisAPodGoesOnFromWhatItSaw(t *testing.T) {
	conn := connect(t)
	l := ratelimit.New(conn, day)
	l.Take(hourly, 20)
	require.NoError(t, conn.Close())
	assert.Equal(t, []int{3, 1, 0}, []int{l.Take(hourly, 3).Tokens, l.Take(hourly, 3).Tokens, l.Take(hourly, 3).Tokens})
}

func BenchmarkTake(b *testing.B) {
	l, bucket := ratelimit.New(connect(b), time.Minute), ratelimit.Bucket{Tenant: "t", ID: "key", Limit: 100_000_000}
	b.ReportAllocs()
	for b.Loop() {
		l.Take(bucket, 1)
	}
}
