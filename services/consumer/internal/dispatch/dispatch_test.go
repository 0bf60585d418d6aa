package dispatch_test

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/secrets"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/embedded/embeddedtest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/alerts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/outbox"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
	"github.com/aep-pipeline/aep-pipeline/pkg/webhook"
	"github.com/aep-pipeline/aep-pipeline/services/consumer/internal/dispatch"
)

func TestMain(m *testing.M) { embeddedtest.Main(m) }

const publicAddress = "93.184.216.34"

var notPublic = []string{
	"127.0.0.1", "0.0.0.0", "10.0.0.1", "172.31.255.255", "192.168.0.1", "169.254.0.7", "100.64.0.1", "100.127.255.255", "198.18.0.1",
	"224.0.0.1", "255.255.255.255", "::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff02::1", "::ffff:10.0.0.1", "::10.0.0.1",
	"64:ff9b::10.0.0.1", "64:ff9b:1::1", "2002:a00:1::", "2001::1",
}

// world is a made-up network. Every connection, whatever its address, goes to
// one loopback server of the test's own, and no name is really looked up.
type world struct {
	*storetest.DB
	t      *testing.T
	box    *secrets.Box
	server *httptest.Server
	names  map[string][]string
	dialed sync.Map
}

func newWorld(t *testing.T, handler http.HandlerFunc) *world {
	box, err := secrets.NewBox("key")
	require.NoError(t, err)
	w := &world{DB: storetest.New(t), t: t, box: box, server: httptest.NewServer(handler), names: map[string][]string{"public.test": {publicAddress}}}
	t.Cleanup(w.server.Close)
	return w
}

// dispatch runs a dispatcher until the test ends.
func (w *world) dispatch(env map[string]string) {
	cfg, err := config.Load(func(name string) string { return env[name] }, false)
	require.NoError(w.t, err)
	cfg.Webhooks.BackoffBase = time.Millisecond
	d := dispatch.New(dispatch.Options{
		Config: cfg.Webhooks, Settings: w.Settings, Outbox: w.Outbox, Alerts: alerts.New(w.Store, w.Store, w.Prices), Secrets: w.box, Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(),
		Guard: webhook.Guard{
			Allowed: cfg.Webhooks.Allowed,
			Resolve: func(_ context.Context, _, host string) (addrs []netip.Addr, _ error) {
				for _, text := range w.names[host] {
					addrs = append(addrs, netip.MustParseAddr(text))
				}
				return addrs, nil
			},
			Dial: func(ctx context.Context, _, address string) (net.Conn, error) {
				w.dialed.Store(address, true)
				return new(net.Dialer).DialContext(ctx, "tcp", w.server.Listener.Addr().String())
			},
		},
	})
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(w.t, d.Run(w.t.Context())) })
	w.t.Cleanup(running.Wait)
}

// hook registers a target for a tenant of the same name, and gives that some events.
func (w *world) hook(target string, events int) settings.Webhook {
	hook, err := w.Settings.CreateWebhook(w.t.Context(), settings.Webhook{
		ID: target, Tenant: target, TargetURL: target, EventTypes: []string{"*"}, Enabled: true, SealedSecret: w.box.Seal("s", target),
	})
	require.NoError(w.t, err)
	for range events {
		w.Add(storetest.Event{Tenant: target})
	}
	return hook
}

func (w *world) settled(hook settings.Webhook) (log []outbox.Delivery) {
	require.Eventually(w.t, func() bool {
		pending, err := w.Outbox.Deliveries(w.t.Context(), hook, store.AllTime, outbox.DeliveryPending, 1)
		return err == nil && len(pending) == 0
	}, time.Minute, 10*time.Millisecond)
	log, err := w.Outbox.Deliveries(w.t.Context(), hook, store.AllTime, "", 1000)
	require.NoError(w.t, err)
	return log
}

func TestCheckJudgesTheURLAlone(t *testing.T) {
	guard := webhook.Guard{Allowed: []config.AllowedTarget{{Host: "10.9.9.9", Port: "443"}}}
	for _, host := range append([]string{"localhost", "a.LOCALHOST.", "2130706433", "0x7f.1", "127.1", "fe80::1%25eth0", "10.9.9.9"}, notPublic...) {
		require.ErrorIs(t, guard.Check("http://"+net.JoinHostPort(host, "80")), webhook.ErrNotPublic, host)
	}
	for _, target := range []string{"", "a.test", "ftp://a.test", "http://u:p@a.test", "http://a.test:65536", "http://a.test/" + strings.Repeat("a", 2048)} {
		err := guard.Check(target)
		assert.True(t, err != nil && !errors.Is(err, webhook.ErrNotPublic), target)
	}
	for _, host := range []string{"a.test", "10.9.9.9", "100.63.255.255", "100.128.0.0", "172.32.0.0", "[2600::1]", "[64:ff9b::" + publicAddress + "]"} {
		assert.NoError(t, guard.Check("https://"+host+"/a?b"), host)
	}
}

func TestOnlyPublicAndAllowedAddressesAreDialed(t *testing.T) {
	w := newWorld(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		}
	})
	t.Setenv("HTTP_PROXY", w.server.URL)
	w.names["mixed.test"], w.names["inside.test"] = []string{publicAddress, "10.0.0.1"}, []string{"10.1.1.1"}
	refused := []string{"http://mixed.test", "http://inside.test:81", "http://public.test?to=http://inside.test", "http://public.test?to=http://10.0.0.1"}
	for _, address := range notPublic {
		name := strings.ReplaceAll(address, ":", "-") + ".test"
		w.names[name], refused = []string{address}, append(refused, "http://"+name, "http://"+net.JoinHostPort(address, "80"))
	}
	var hooks []settings.Webhook
	for _, target := range refused {
		hooks = append(hooks, w.hook(target, 1))
	}
	w.dispatch(map[string]string{"WEBHOOK_TARGET_ALLOWLIST": "other.test, Inside.test:8080"})

	for _, hook := range hooks {
		d := w.settled(hook)[0]
		require.Equal(t, []any{outbox.DeliveryFailed, 1}, []any{d.Status, d.Attempts}, hook.TargetURL)
		assert.Contains(t, *d.LastError, "not a public address")
	}
	for _, target := range []string{"http://public.test", "http://public.test?to=http://inside.test:8080"} {
		assert.Equal(t, outbox.DeliverySuccess, w.settled(w.hook(target, 1))[0].Status, target)
	}
	var dialed []any
	for address := range w.dialed.Range {
		dialed = append(dialed, address)
	}
	assert.ElementsMatch(t, []string{publicAddress + ":80", "10.1.1.1:8080"}, dialed)
}

func TestOnlyPassingFaultsAreRetried(t *testing.T) {
	w := newWorld(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/drop" {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Location", "/204")
		w.WriteHeader(map[string]int{"/204": 204, "/302": 302, "/404": 404, "/408": 408, "/429": 429, "/500": 500}[r.URL.Path])
	})
	w.dispatch(map[string]string{"WEBHOOK_MAX_RETRIES": "1"})
	for path, attempts := range map[string]int{"/302": 1, "/404": 1, "/408": 2, "/429": 2, "/500": 2, "/drop": 2} {
		d := w.settled(w.hook("http://public.test"+path, 1))[0]
		assert.Equal(t, []any{outbox.DeliveryFailed, attempts}, []any{d.Status, d.Attempts}, path)
	}
}

func TestASlowTargetDelaysNoOtherAndDispatchersShareTheWork(t *testing.T) {
	var slowCalls, fastCalls atomic.Int64
	release := make(chan struct{})
	w := newWorld(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/fast" {
			fastCalls.Add(1)
			return
		}
		slowCalls.Add(1)
		<-release
	})
	defer close(release)
	w.hook("http://public.test/slow", 10)
	fast := w.hook("http://public.test/fast", 40)
	for range 2 {
		w.dispatch(map[string]string{"WEBHOOK_MAX_CONCURRENT": "2", "WEBHOOK_TIMEOUT_MS": "30000"})
	}
	assert.Len(t, w.settled(fast), 40)
	assert.EqualValues(t, 40, fastCalls.Load())
	assert.LessOrEqual(t, slowCalls.Load(), int64(4))
}

func (w *world) exec(sql string) {
	_, err := w.Connect().Exec(w.t.Context(), sql)
	require.NoError(w.t, err)
}

// awaitPending waits until a webhook's one delivery is pending and as wanted.
func (w *world) awaitPending(hook settings.Webhook, wanted func(outbox.Delivery) bool) (d outbox.Delivery) {
	require.Eventually(w.t, func() bool {
		log, err := w.Outbox.Deliveries(w.t.Context(), hook, store.AllTime, outbox.DeliveryPending, 1)
		if err != nil || len(log) == 0 {
			return false
		}
		d = log[0]
		return wanted(d)
	}, time.Minute, 10*time.Millisecond)
	return d
}

func TestADeliveryIsRetriedForADayAndAgainAfterRedelivery(t *testing.T) {
	w := newWorld(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	hook := w.hook("http://public.test", 1)
	w.exec(`UPDATE webhook_deliveries SET attempts = 290, first_attempt_at = now() - interval '23 hours 50 minutes'`)
	w.dispatch(nil)
	d := w.awaitPending(hook, func(d outbox.Delivery) bool { return d.LastError != nil })
	assert.Equal(t, 5*time.Minute, d.DueAt.Sub(d.UpdatedAt), "the longest wait")

	w.exec(`UPDATE webhook_deliveries SET due_at = now(), first_attempt_at = now() - interval '24 hours'`)
	d = w.settled(hook)[0]
	require.Equal(t, []any{outbox.DeliveryFailed, 292}, []any{d.Status, d.Attempts})

	_, err := w.Outbox.Redeliver(t.Context(), hook, d.ID)
	require.NoError(t, err)
	w.awaitPending(hook, func(d outbox.Delivery) bool { return d.Attempts > 292+5 })
}

func TestAllThatATargetMissedArrivesWhenItIsBack(t *testing.T) {
	const alerts, outage = 2, 14 // calls: more than five for each alert, and enough to be taken for down
	var calls atomic.Int64
	w := newWorld(t, func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) <= outage {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	hook := w.hook("http://public.test", alerts)
	w.dispatch(nil)
	for _, d := range w.settled(hook) {
		assert.Equal(t, outbox.DeliverySuccess, d.Status)
	}
	assert.EqualValues(t, outage+alerts, calls.Load())
}

func TestATargetThatIsDownHoldsOneCall(t *testing.T) {
	const downAfter = 10
	var calls, otherCalls atomic.Int64
	back := make(chan struct{})
	w := newWorld(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/other":
			otherCalls.Add(1)
		case calls.Add(1) <= downAfter:
			w.Header().Set("Retry-After", "300")
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			<-back
		}
	})
	defer close(back)
	down := w.hook("http://public.test/down", downAfter)
	w.dispatch(map[string]string{"WEBHOOK_TIMEOUT_MS": "30000"})
	require.Eventually(t, func() bool {
		log, err := w.Outbox.Deliveries(t.Context(), down, store.AllTime, "", downAfter)
		return err == nil && !slices.ContainsFunc(log, func(d outbox.Delivery) bool { return d.LastError == nil })
	}, time.Minute, 10*time.Millisecond)

	w.exec(`UPDATE webhook_deliveries SET due_at = now()`)
	require.Eventually(t, func() bool { return calls.Load() > downAfter }, time.Minute, 10*time.Millisecond)
	w.settled(w.hook("http://public.test/other", 20))
	assert.EqualValues(t, 20, otherCalls.Load())
	assert.EqualValues(t, downAfter+1, calls.Load())
}
