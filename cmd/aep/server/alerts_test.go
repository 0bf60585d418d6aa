package server

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// endedRuns makes runs of one event each, which end now.
func endedRuns(kind string, n int) (list []string) {
	for i := range n {
		list = append(list, fmt.Sprintf(`{"specversion":"0.2.0","id":"%[1]s%[2]d","time":%[3]q,"source":"agent://test","type":%[1]q,`+
			`"session_id":"%[1]s%[2]d","trace_id":"%[1]s%[2]d","payload":{}}`, kind, i, time.Now().Format(time.RFC3339Nano)))
	}
	return list
}

const halfFailing = `{"query":{"measures":["failure_rate"]},"window":"1m","above":0.5}`

func TestTwoConsumersFireAndClearOnceThoughThoseThatDecidedDieBeforeSending(t *testing.T) {
	r := newRig(t, "WEBHOOK_TARGET_ALLOWLIST=127.0.0.1", "ALERT_INTERVAL=1s", "KAFKA_PARTITIONS=2")
	var calls atomic.Int64
	target := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer target.Close()
	front := r.start(Ingest | Query)
	key := front.newKey("")
	require.Equal(t, http.StatusCreated, front.post("/webhooks", key, `{"target_url":"`+target.URL+`","event_types":["alert.fired","alert.cleared"]}`).status)
	require.Equal(t, http.StatusCreated, front.post("/alerts", key, halfFailing).status)

	r.env["WEBHOOKS_ENABLED"] = "false"
	deciders := []*pod{r.start(Consumer), r.start(Consumer)}
	front.deliver(key, endedRuns("task.failed", 1)...)
	eventually(t, "it has fired", func() bool { return r.count(`SELECT count(*) FROM webhook_deliveries`) > 0 })
	for _, p := range deciders {
		p.postgres.cut() // so that nothing is saved on the way out
		require.NoError(t, p.stop())
	}
	require.Zero(t, calls.Load())

	r.env["WEBHOOKS_ENABLED"] = "true"
	r.start(Consumer)
	r.start(Consumer)
	checks := r.count(`SELECT version FROM alerts`)
	eventually(t, "it is checked again", func() bool { return r.count(`SELECT version FROM alerts`) > checks })
	front.deliver(key, endedRuns("task.completed", 9)...)
	eventually(t, "both are sent", func() bool { return r.count(`SELECT count(*) FROM webhook_deliveries WHERE status = 'success'`) >= 2 })
	assert.Equal(t, 1, r.count(`SELECT count(*) FROM webhook_deliveries WHERE event_type = 'alert.fired'`))
	assert.Equal(t, 1, r.count(`SELECT count(*) FROM webhook_deliveries WHERE event_type = 'alert.cleared'`))
	assert.EqualValues(t, 2, calls.Load())
}

func TestNoRuleIsJudgedByHalfOfABacklog(t *testing.T) {
	r := newRig(t, "ALERT_INTERVAL=1s")
	p := r.start(all)
	key := p.newKey("")
	p.deliver(key, endedRuns("task.failed", 1)...)
	r.awaitStored(1)

	jam, err := r.db.Begin(t.Context())
	require.NoError(t, err)
	defer jam.Rollback(t.Context())
	_, err = jam.Exec(t.Context(), `LOCK blocks IN EXCLUSIVE MODE`)
	require.NoError(t, err)
	p.deliver(key, endedRuns("task.completed", 9)...)
	path := fmt.Sprint("/alerts/", p.post("/alerts", key, halfFailing).body["id"])
	eventually(t, "the rule is overdue", func() bool { return p.metric("aep_alerts_delay_seconds") > 1.5 })
	require.Nil(t, p.get(path, key).body["checked_at"])

	require.NoError(t, jam.Rollback(t.Context()))
	eventually(t, "it is checked", func() bool { return p.get(path, key).body["checked_at"] != nil })
	assert.Equal(t, "10% of 10 runs", p.get(path, key).body["reading"])
	assert.Zero(t, r.count(`SELECT count(*) FROM alert_notices`))
}
