package devmode

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestAnAlertThatWasDecidedBeforeAKillIsSentAfterItAndFiresNoMore(t *testing.T) {
	d := start(t, "WEBHOOK_TARGET_ALLOWLIST=127.0.0.1", "ALERT_INTERVAL=1s")
	var up atomic.Bool
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !up.Load() {
			w.Header().Set("Retry-After", "3")
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer target.Close()
	c := d.api.NewTenant(t)
	log := "/webhooks/" + c.Post("/webhooks", apitest.Object{"target_url": target.URL, "event_types": []string{"alert.fired"}}).Text("id") + "/deliveries"
	rule := "/alerts/" + c.Post("/alerts", apitest.Object{"query": apitest.Object{"measures": "failed_count"}, "window": "2m", "above": 0}).Text("id")
	c.Send(apitest.NewEvent("a").Of("task.failed").At(time.Now().Format(time.RFC3339Nano)))
	c.ReadUntil(log, func(r apitest.Reply) bool { return r.Has("deliveries.#(last_status_code==503)") })

	require.NoError(t, d.Kill())
	killed := time.Now()
	up.Store(true)
	require.NoError(t, d.Start(t.Context()))
	assert.Equal(t, "firing", c.ReadUntil(rule, func(r apitest.Reply) bool { return r.Value("checked_at").Time().After(killed) }).Text("state"))
	sent := c.ReadUntil(log, func(r apitest.Reply) bool { return r.Has(`deliveries.#(status=="success")`) })
	assert.Equal(t, []string{"alert.fired"}, sent.Texts("deliveries.#.event_type"))
}
