package queryapi_test

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/secrets"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/embedded"
	"github.com/aep-pipeline/aep-pipeline/pkg/embedded/embeddedtest"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
	queryapi "github.com/aep-pipeline/aep-pipeline/services/query-api"
)

const dashboardToken, adminToken = "dashboard-token", "admin-token"

type event = storetest.Event

// reads is the service on a real Postgres and Redis, with a key of storetest.Tenant.
type reads struct {
	*storetest.DB
	t           testing.TB
	options     queryapi.Options
	redis       *embedded.Redis
	registry    *prometheus.Registry
	server      *httptest.Server
	key         string
	handlerDone chan struct{}
}

func newReads(t testing.TB, changes ...func(*reads)) *reads {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	r := &reads{
		DB: storetest.New(t), t: t, redis: embeddedtest.Redis(t), registry: prometheus.NewRegistry(),
		key: auth.GenerateKey(), handlerDone: make(chan struct{}, 1),
	}
	conn, err := redis.Open(config.Redis{URL: r.redis.URL, Dial: r.redis.Dial}, log)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	cfg := config.Config{DashboardToken: dashboardToken, AdminToken: adminToken}
	cfg.Kafka.Brokers = []string{"127.0.0.1:1"} // never prepared, and so never dialled
	eventLog, err := eventlog.Open(cfg.Kafka, log)
	require.NoError(t, err)
	t.Cleanup(eventLog.Close)
	r.options = queryapi.Options{Config: cfg, EventLog: eventLog, Store: r.Store, Redis: conn, Log: log, Metrics: r.registry}
	for _, change := range changes {
		change(r)
	}

	box, err := secrets.NewBox(strings.Repeat("k", 32))
	require.NoError(t, err)
	r.options.Keys = auth.NewKeyring(settings.New(r.options.Store), box, log)
	r.options.Guards = guard.New(r.options.Keys, cfg)
	hash, prefix := auth.Fingerprint(r.key)
	_, err = r.options.Keys.Create(t.Context(), auth.KeySpec{Hash: hash, Prefix: prefix, Tenant: storetest.Tenant, Scopes: []string{auth.ScopeRead}})
	require.NoError(t, err)
	require.NoError(t, r.options.Keys.Refresh())

	router := httpapi.NewRouter(log, r.registry)
	queryapi.New(r.options).Register(router)
	r.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		defer func() {
			select {
			case r.handlerDone <- struct{}{}:
			default:
			}
		}()
		router.ServeHTTP(w, req)
	}))
	t.Cleanup(r.server.Close)
	return r
}

// open makes a request and leaves the body unread.
func (r *reads) open(credential, method, path, body string) *http.Response {
	r.t.Helper()
	req, err := http.NewRequestWithContext(r.t.Context(), method, r.server.URL+path, strings.NewReader(body))
	require.NoError(r.t, err)
	req.Header.Set("Authorization", "Bearer "+credential)
	resp, err := r.server.Client().Do(req)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _ = resp.Body.Close() })
	return resp
}

type answer struct {
	status int
	header http.Header
	body   string
}

func (r *reads) do(credential, method, path, body string) answer {
	r.t.Helper()
	resp := r.open(credential, method, path, body)
	data, err := io.ReadAll(resp.Body)
	require.NoError(r.t, err)
	require.NoError(r.t, resp.Body.Close())
	return answer{resp.StatusCode, resp.Header, string(data)}
}

func (r *reads) get(path string) answer { return r.do(r.key, http.MethodGet, path, "") }

// fetch reads a route that must answer 200.
func fetch[T any](r *reads, path string) (reply T) {
	r.t.Helper()
	return decoded[T](r.t, r.get(path), http.StatusOK)
}

func decoded[T any](t testing.TB, a answer, status int) (reply T) {
	t.Helper()
	require.Equal(t, status, a.status, a.body)
	require.NoError(t, json.Unmarshal([]byte(a.body), &reply, httpapi.Lenient))
	return reply
}

type object = map[string]any

// page is a page of any list.
type page struct {
	Sessions []struct {
		ID string `json:"session_id"`
	} `json:"sessions"`
	Workflows []struct {
		ID string `json:"trace_id"`
	} `json:"workflows"`
	Events []struct {
		ID string `json:"id"`
	} `json:"events"`
	Next string `json:"next_cursor"`
}

func (p page) ids() (ids []string) {
	for _, s := range p.Sessions {
		ids = append(ids, s.ID)
	}
	for _, w := range p.Workflows {
		ids = append(ids, w.ID)
	}
	for _, e := range p.Events {
		ids = append(ids, e.ID)
	}
	return ids
}

// all follows a list to its end. The path must have a query.
func (r *reads) all(path string) []string {
	r.t.Helper()
	p := fetch[page](r, path)
	ids := p.ids()
	for size := len(ids); p.Next != ""; ids = append(ids, p.ids()...) {
		require.Len(r.t, p.ids(), size, "only the last page may be short")
		p = fetch[page](r, path+"&cursor="+p.Next)
		require.NotEmpty(r.t, p.ids(), "a cursor must lead somewhere")
	}
	return ids
}
