package server

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// halfSent starts a request, and returns what sends the rest and gives the status.
func halfSent(p *pod, key, body string) (finish func() int) {
	reader, writer := io.Pipe()
	status := make(chan int, 1)
	go func() {
		response := p.open(http.MethodPost, "/events", key, reader)
		_ = response.Body.Close()
		status <- response.StatusCode
	}()
	cut := len(body) - 1
	_, _ = io.WriteString(writer, body[:cut])
	eventually(p.t, "the request is in flight", func() bool { return p.metric("aep_ingest_body_bytes") > float64(cut/2) })
	return func() int {
		_, _ = io.WriteString(writer, body[cut:])
		_ = writer.Close()
		return <-status
	}
}

func TestASlowUploadTakesNoRoomFromOthers(t *testing.T) {
	p := newRig(t, "MAX_INFLIGHT_BYTES=1048576").start(all)
	key := p.newKey("")
	finish := halfSent(p, key, event("a", "s", strings.Repeat("x", 1_000_000)))
	require.Equal(t, 202, p.post("/events", key, event("b", "s", strings.Repeat("x", 100_000))).status)
	require.Equal(t, 202, finish())
}

func TestPastTheByteBudgetIngestAsksForARetry(t *testing.T) {
	p := newRig(t, "MAX_INFLIGHT_BYTES=1048576").start(all)
	key := p.newKey("")
	p.kafka.freeze()
	finish := halfSent(p, key, event("a", "s", strings.Repeat("x", 1_000_000)))
	first := make(chan int)
	go func() { first <- finish() }()
	eventually(t, "the budget is spent", func() bool { return p.metric("aep_ingest_inflight_bytes") > 990_000 })
	second := event("b", "s", strings.Repeat("x", 100_000))
	requireRetryable(t, p.post("/events", key, second))
	require.Equal(t, 503, <-first)

	p.kafka.restore()
	p.deliver(key, second)
}

func TestDrainFinishesRequestsAndEndsStreams(t *testing.T) {
	r := newRig(t)
	p := r.start(Ingest | Query)
	key := p.newKey("")
	watcher := p.stream(key)
	finish := halfSent(p, key, event("a", "s", ""))

	stopped := make(chan error, 1)
	go func() { stopped <- p.stop() }()
	_, open := <-watcher.frames
	require.False(t, open)
	require.Equal(t, 202, finish())
	require.NoError(t, <-stopped)

	r.start(Consumer)
	r.awaitStored(1)
}

func TestOutsideDevAnUnsetTokenClosesItsRoutes(t *testing.T) {
	p := newRig(t, "ADMIN_TOKEN=", "METRICS_TOKEN=").start(all)
	for path, status := range map[string]int{"/sessions": 401, "/stream": 401, "/metrics": 401, "/admin/keys": 503, "/metrics/prometheus": 503} {
		require.Equal(t, status, p.get(path, "").status, path)
	}
}

func TestSecretsReachNeitherTheLogNorTheDatabase(t *testing.T) {
	r := newRig(t)
	p := r.start(all)
	signing, plain := p.newKey(`,"hmacSecret":"swordfish"`), p.newKey("")
	p.post("/events", signing, event("unsigned", "s", "private words"))
	p.deliver(plain, event("a", "s", "private words"))
	r.awaitStored(1)
	p.postgres.cut()
	p.get("/sessions?token=guessed-token", plain)
	p.send("aep_guessed_key", "x")

	var rows string
	require.NoError(t, r.db.QueryRow(t.Context(),
		`SELECT string_agg(k::text || encode(hash || coalesce(sealed_secret, ''), 'escape'), '') FROM api_keys k`).Scan(&rows))
	for _, secret := range []string{signing, plain, "swordfish", "private words", "admin-token", "guessed"} {
		require.NotContains(t, r.logs.String()+rows, secret)
	}
}

func TestKeyWhoseSecretCannotBeOpenedTakesNothing(t *testing.T) {
	r := newRig(t)
	key := r.start(Query).newKey(`,"hmacSecret":"swordfish"`)
	r.env["SECRETS_KEY"] = strings.Repeat("z", 32)
	refused := r.start(Ingest).send(key, "a")
	requireRetryable(t, refused)
	require.Contains(t, refused.text, "SECRETS_KEY")
}
