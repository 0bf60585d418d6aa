package server

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func requireRetryable(t *testing.T, r reply) {
	t.Helper()
	require.Equal(t, 503, r.status, r.text)
	require.NotEmpty(t, r.header.Get("Retry-After"))
}

func requireHealth(t *testing.T, p *pod, failing string, ready int) {
	t.Helper()
	health := p.get("/health", "")
	require.Equal(t, 503, health.status)
	require.Contains(t, health.text, `"`+failing+`":"error"`)
	require.Equal(t, 200, p.get("/livez", "").status)
	require.Equal(t, ready, p.get("/ready", "").status)
}

func TestWithoutKafka(t *testing.T) {
	eachOutage(t, func(t *testing.T, fail func(*valve)) {
		r := newRig(t)
		p := r.start(all)
		key := p.newKey("")
		p.deliver(key, event("before", "s", ""))
		r.awaitStored(1)

		fail(p.kafka)
		requireRetryable(t, p.send(key, "during"))
		// Its dedupe entry is in Redis now, and must not pass for an acknowledgement.
		requireRetryable(t, p.send(key, "during"))
		require.Equal(t, 200, p.get("/sessions/s", key).status)
		requireHealth(t, p, "kafka", 200)

		p.kafka.restore()
		p.deliver(key, event("during", "s", ""))
		r.awaitStored(2)
	})
}

func TestWithoutRedis(t *testing.T) {
	eachOutage(t, func(t *testing.T, fail func(*valve)) {
		r := newRig(t)
		p := r.start(all)
		key, limited := p.newKey(""), p.newKey(`,"rateLimitRpm":2`)
		watcher := p.stream(key)

		fail(p.redis)
		for _, want := range []int{202, 202, 429} {
			require.Equal(t, want, p.send(limited, "same").status)
		}
		r.awaitStored(1)
		for _, path := range []string{"/sessions/s", "/metrics", "/rejections"} {
			require.Equal(t, 200, p.get(path, key).status, path)
		}
		watcher.await("stream.gap")
		p.stream(key).await("feed_down")
		requireHealth(t, p, "redis", 200)

		p.redis.restore()
		watcher.await("feed_restored")
		eventually(t, "duplicates are known again", func() bool { return p.send(key, "same").status == 200 })
		p.deliver(key, event("after", "s", ""))
		watcher.await(`"id":"after"`)
		r.awaitStored(2)
	})
}

func TestWithoutPostgres(t *testing.T) {
	eachOutage(t, func(t *testing.T, fail func(*valve)) {
		r := newRig(t)
		back := r.start(Consumer | Query)
		key := back.newKey("")
		ingest := r.start(Ingest)

		fail(back.postgres)
		fail(ingest.postgres)
		require.Equal(t, 202, ingest.send(key, "during").status, "a key that this pod has never been shown")
		requireRetryable(t, ingest.send("aep_unknown", "x"))
		requireRetryable(t, back.get("/sessions", key))
		requireHealth(t, ingest, "db", 200)
		requireHealth(t, back, "db", 503)

		back.postgres.restore()
		r.awaitStored(1)
		require.Zero(t, back.metric("aep_consumer_dead_letters_total"))
	})
}

func TestIngestIsNotReadyWithoutItsKeys(t *testing.T) {
	p := newRig(t).launch(Ingest, func(p *pod) { p.postgres.cut() })
	requireHealth(t, p, "db", 503)
	requireRetryable(t, p.send("aep_any", "x"))
	p.postgres.restore()
	p.awaitReady()
}

func TestQueryStartsWithoutKafkaOrRedis(t *testing.T) {
	p := newRig(t).launch(Query, func(p *pod) {
		p.kafka.cut()
		p.redis.cut()
	})
	p.awaitReady()
	require.Equal(t, 200, p.get("/sessions", p.newKey("")).status)
}
