// Package relay tests the AgentPair relay as two processes, with requests going to each in turn.
package relay

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

var (
	// partsEnv points a pod at the Postgres and Redis that all tests share.
	partsEnv []string
	db       *pgxpool.Pool
	shared   *pods
	redisURL string
)

func TestMain(m *testing.M) {
	code, err := run(m)
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

func run(m *testing.M) (code int, err error) {
	ctx := context.Background()
	databaseURL, redisAddress, stop, err := rig.StartRelayParts(ctx)
	if err != nil {
		return 0, err
	}
	defer stop()
	redisURL = redisAddress
	partsEnv = []string{"DATABASE_URL=" + databaseURL, "REDIS_URL=" + redisURL, "METRICS_TOKEN=metrics", "LOG_LEVEL=debug", "RELAY_RATE_LIMIT_RPM=0"}
	db, err = pgxpool.New(ctx, databaseURL)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	shared, err = launch(ctx)
	if err != nil {
		return 0, err
	}
	return m.Run(), shared.Stop()
}

type pods struct {
	*rig.Deployment
	turn atomic.Uint32
}

func launch(ctx context.Context, env ...string) (*pods, error) {
	deployment, err := rig.StartRelays(ctx, slices.Concat(partsEnv, env)...)
	return &pods{Deployment: deployment}, err
}

func (p *pods) next() string { return p.Processes[p.turn.Add(1)%2].URL }

// world is a test's view of two pods.
type world struct {
	*testing.T
	*pods
}

// setUp gives the shared pods, or two of the test's own if it has settings.
func setUp(t *testing.T, env ...string) world {
	t.Parallel()
	if len(env) == 0 {
		return world{t, shared}
	}
	p, err := launch(t.Context(), env...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, p.Stop()) })
	return world{t, p}
}

type reply struct {
	gjson.Result
	t      *testing.T
	status int
	header http.Header
	body   []byte
}

// do takes headers as names and values in turn. Like a client, it repeats after a 503.
func (w world) do(method, path string, body []byte, headers ...string) reply {
	w.Helper()
	for deadline := time.Now().Add(apitest.Patience); ; time.Sleep(100 * time.Millisecond) {
		request, err := http.NewRequestWithContext(w.Context(), method, w.next()+path, bytes.NewReader(body))
		require.NoError(w, err)
		for i := 0; i < len(headers); i += 2 {
			request.Header.Set(headers[i], headers[i+1])
		}
		response, err := http.DefaultClient.Do(request)
		require.NoError(w, err)
		data, err := io.ReadAll(response.Body)
		require.NoError(w, errors.Join(err, response.Body.Close()))
		if response.StatusCode != http.StatusServiceUnavailable || time.Now().After(deadline) {
			return reply{gjson.ParseBytes(data), w.T, response.StatusCode, response.Header, data}
		}
	}
}

func (r reply) is(status int) reply {
	r.t.Helper()
	require.Equal(r.t, status, r.status, "%.300s", r.body)
	return r
}

func (r reply) refuses(status int, code string, about ...any) {
	r.t.Helper()
	assert.Equal(r.t, fmt.Sprintf(`%d {"error":%q}`, status, code), fmt.Sprintf("%d %.300s", r.status, r.body), about...)
}

func (r reply) numbers(path string) (list []int64) {
	for _, value := range r.Get(path).Array() {
		list = append(list, value.Int())
	}
	return list
}

func newAgent() agentpair.Identity { return agentpair.NewIdentity(nil) }

func (w world) allow(agent agentpair.Identity, senders ...string) {
	w.do("PUT", "/allowlist/"+agent.ID, agent.Allowlist(senders...)).is(204)
}

// bond returns two agents that allow each other.
func (w world) bond() (a, b agentpair.Identity) {
	a, b = newAgent(), newAgent()
	w.allow(a, b.ID)
	w.allow(b, a.ID)
	return a, b
}

func envelope(to string, seq int) agentpair.Envelope {
	return agentpair.Envelope{
		ID: uuid.NewString(), To: to, Type: "core.msg", Thread: "thread", Seq: float64(seq), TTL: float64(time.Now().Unix() + 3600), Payload: "AAAA",
	}
}

func (w world) wrap(from agentpair.Identity, e agentpair.Envelope) []byte {
	request, err := from.Wrap(e)
	require.NoError(w, err)
	return request
}

func (w world) post(from agentpair.Identity, e agentpair.Envelope) reply {
	w.Helper()
	return w.do("POST", "/inbox/"+url.QueryEscape(e.To), w.wrap(from, e))
}

// proof answers a new challenge, as query parameters.
func (w world) proof(agent agentpair.Identity) string {
	challenge := w.do("GET", "/inbox/"+agent.ID, nil).is(401).Get("challenge").Str
	return "challenge=" + challenge + "&sig=" + agent.Sign([]byte(challenge))
}

func (w world) pull(agent agentpair.Identity, query string) reply {
	w.Helper()
	return w.do("GET", "/inbox/"+agent.ID+"?"+w.proof(agent)+"&"+query, nil).is(200)
}

func (w world) purge(agent agentpair.Identity, sender string) reply {
	return w.do("DELETE", "/inbox/"+agent.ID+"/purge?sender="+sender+"&"+w.proof(agent), nil).is(200)
}

func (w world) exec(sql string, args ...any) {
	tag, err := db.Exec(w.Context(), sql, args...)
	require.NoError(w, err)
	require.EqualValues(w, 1, tag.RowsAffected())
}
