package queryapi_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/ingeststats"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/readwait"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
)

var storeRoutes = []string{
	"/sessions", "/sessions/s", "/sessions/s/events", "/sessions/s/tree", "/sessions/s/export?format=csv",
	"/workflows", "/workflows/t", "/workflows/t/graph", "/metrics", "/metrics?since=2026-01-01",
}

// cable carries the service's connections to Postgres, and can fail.
type cable struct {
	cut, frozen atomic.Bool
	thawed      chan struct{}
}

func (c *cable) install(r *reads) {
	cfg, err := pgconn.ParseConfig(r.URL)
	require.NoError(r.t, err)
	network, address := pgconn.NetworkAddress(cfg.Host, cfg.Port)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _ = listener.Close() })
	c.thawed = make(chan struct{})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if server, err := net.Dial(network, address); err == nil {
				go c.carry(client, server)
				go c.carry(server, client)
			}
		}
	}()
	through := url.URL{Scheme: "postgres", User: url.User(cfg.User), Host: listener.Addr().String(), Path: cfg.Database, RawQuery: "sslmode=disable"}
	r.options.Store = storetest.Open(r.t, through.String())
}

func (c *cable) carry(from, to net.Conn) {
	defer func() { _ = to.Close() }()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if c.frozen.Load() {
			<-c.thawed
		}
		if err != nil || c.cut.Load() {
			return
		}
		_, _ = to.Write(buffer[:n])
	}
}

func (r *reads) acknowledge(offset int64) {
	require.NoError(r.t, r.options.Redis.Exchange(func(ctx context.Context, pipe redis.Pipeliner) {
		readwait.Raise(ctx, pipe, storetest.Tenant, record.Positions{r.Partition: {Offset: offset}})
	}))
}

func (r *reads) gauges() map[string]float64 {
	families, err := r.registry.Gather()
	require.NoError(r.t, err)
	gauges := map[string]float64{}
	for _, family := range families {
		if gauge := family.GetMetric()[0].GetGauge(); gauge != nil {
			gauges[family.GetName()] = gauge.GetValue()
		}
	}
	return gauges
}

func TestWithoutPostgresReadsAre503(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"down", "frozen"} {
		t.Run(fault, func(t *testing.T) {
			var c cable
			r := newReads(t, c.install)
			r.Add(event{})
			r.acknowledge(r.Stored)
			c.cut.Store(fault == "down")
			c.frozen.Store(fault == "frozen")

			var wg sync.WaitGroup
			expect503 := func(credential, method, path, body string) {
				wg.Go(func() {
					a := r.do(credential, method, path, body)
					assert.Equal(t, http.StatusServiceUnavailable, a.status, path)
					assert.NotEmpty(t, a.header.Get("Retry-After"), path)
					assert.Contains(t, a.header.Get("Content-Type"), "application/json", path)
				})
			}
			for _, route := range storeRoutes {
				expect503(r.key, http.MethodGet, route, "") // fails while waiting for its writes
				expect503(dashboardToken, http.MethodGet, route, "")
			}
			expect503(adminToken, http.MethodGet, "/admin/keys", "")
			expect503(adminToken, http.MethodPost, "/admin/keys", `{"tenantId":"a"}`)
			assert.Equal(t, http.StatusOK, r.get("/rejections").status)
			assert.Empty(t, r.gauges())
			wg.Wait()

			c.cut.Store(false)
			close(c.thawed)
			assert.Eventually(t, func() bool { return r.get("/sessions/s").status == http.StatusOK }, time.Minute, 10*time.Millisecond)
		})
	}
}

func TestWithoutRedisReadsWork(t *testing.T) {
	r := newReads(t)
	r.Add(event{}, event{Tenant: "zeta"}, event{Tenant: "zeta", Session: "s2"})
	require.NoError(t, r.options.Redis.Exchange(func(ctx context.Context, pipe redis.Pipeliner) {
		ingeststats.Count(ctx, pipe, storetest.Tenant, ingeststats.Counts{ingeststats.Received: 7, ingeststats.Duplicates: 4, ingeststats.Rejected: 2, ingeststats.SignaturesVerified: 5, ingeststats.SignaturesRefusedUnmarked: 2})
	}))
	const stored = `"accepted":1, "byType":{"task.updated":1}, "session_count":1, "workflow_count":1, "subagent_session_count":0, "max_tree_depth":1`
	assert.JSONEq(t, `{`+stored+`, "received":7, "duplicates":4, "rejected":2,
		"signatures":{"verifications":[{"form":"v2","marked":true,"count":5}], "rejections":[{"marked":false,"count":2}]}}`, r.get("/metrics").body)
	assert.JSONEq(t, `{"rejections":[], "total":0}`, r.get("/rejections").body)

	require.NoError(t, r.redis.Close())
	for _, route := range storeRoutes {
		assert.Equal(t, http.StatusOK, r.get(route).status, route)
	}
	assert.JSONEq(t, `{`+stored+`, "received":0, "duplicates":0, "rejected":0,
		"signatures":{"verifications":[], "rejections":[]}, "partial":true}`, r.get("/metrics").body)
	assert.JSONEq(t, `{"rejections":[], "total":0, "partial":true}`, r.get("/rejections").body)
	assert.Equal(t, map[string]float64{"aep_stored_sessions": 3, "aep_stored_workflows": 2}, r.gauges())
}

func TestAReadThatGivesUpWaitingSaysHowFarBehindItIs(t *testing.T) {
	t.Parallel()
	r := newReads(t)
	r.Add(event{})
	r.acknowledge(r.Stored + 2)

	var wg sync.WaitGroup
	for _, route := range append(storeRoutes, "/sessions/missing") {
		wg.Go(func() { assert.Equal(t, "2", r.get(route).header.Get(aep.LagHeader), route) })
	}
	assert.Empty(t, r.get("/sessions?consistency=eventual").header.Get(aep.LagHeader))
	assert.Empty(t, r.do(dashboardToken, http.MethodGet, "/sessions", "").header.Get(aep.LagHeader))
	wg.Wait()

	r.Add(event{}, event{})
	assert.Empty(t, r.get("/sessions").header.Get(aep.LagHeader))
}

var streamedRoutes = []string{"/sessions/s/events?limit=1000", "/sessions/s/export", "/sessions/s/export?format=csv", "/workflows/t/graph"}

// largeSession is several times what the sockets on the way can hold.
const largeSession = 48 << 20

func (r *reads) addLargeSession() {
	r.Add(slices.Repeat([]event{{Payload: padding(512 << 10)}}, largeSession/(512<<10))...)
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAPausedClientHoldsNoConnectionAndLittleMemory(t *testing.T) {
	r := newReads(t, func(r *reads) {
		r.options.Store, r.options.WriteTimeout = storetest.Open(t, r.URL+"&pool_max_conns=1"), time.Hour
	})
	r.addLargeSession()
	for _, route := range streamedRoutes {
		before := liveHeap()
		paused := r.open(r.key, http.MethodGet, route, "")
		assert.Equal(t, http.StatusOK, r.get("/sessions").status, route)
		assert.Less(t, liveHeap()-before, int64(largeSession/3), route)

		n, err := io.Copy(io.Discard, paused.Body)
		require.NoError(t, err)
		assert.Greater(t, n, int64(largeSession), route)
	}
}

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	r := newReads(t, func(r *reads) { r.options.WriteTimeout = time.Second })
	r.addLargeSession()
	stalled := r.open(r.key, http.MethodGet, "/sessions/s/export", "")
	<-r.handlerDone
	_, err := io.Copy(io.Discard, stalled.Body)
	assert.Error(t, err)
}

func TestAFailureMidwayBreaksTheReply(t *testing.T) {
	var c cable
	r := newReads(t, c.install)
	r.addLargeSession()
	var replies []*http.Response
	for _, route := range streamedRoutes {
		replies = append(replies, r.open(r.key, http.MethodGet, route, ""))
	}
	c.cut.Store(true)
	for _, reply := range replies {
		require.Equal(t, http.StatusOK, reply.StatusCode)
		_, err := io.Copy(io.Discard, reply.Body)
		assert.ErrorIs(t, err, io.ErrUnexpectedEOF, reply.Request.URL)
	}
}

func TestWithoutTheObjectStoreOnlyReadsOfEventsAre503(t *testing.T) {
	r := newReads(t)
	r.Add(event{ID: "e"})
	_, err := r.Connect().Exec(t.Context(), `UPDATE blocks SET data = NULL`) // as if moved to a bucket that this pod lacks
	require.NoError(t, err)
	for _, route := range append([]string{"/search", "/export", "/stored-events/e", "/workflows/t/explain"}, streamedRoutes...) {
		assert.Contains(t, decoded[object](t, r.get(route), http.StatusServiceUnavailable)["message"], "object store", route)
	}
	for _, route := range []string{"/sessions", "/sessions/s", "/workflows", "/metrics"} {
		assert.Equal(t, http.StatusOK, r.get(route).status, route)
	}
}
