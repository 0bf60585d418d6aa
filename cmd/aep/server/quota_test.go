package server

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// newProject takes further members of the request, each with a leading comma.
func (p *pod) newProject(extra string) (key, path string) {
	r := p.post("/admin/projects", "admin-token", `{"tenantId":"acme"`+extra+`}`)
	require.Equal(p.t, 201, r.status, r.text)
	id := fmt.Sprint(r.body["project"].(map[string]any)["id"])
	return p.newKey(`,"projectId":"` + id + `"`), "/admin/projects/" + id
}

func (p *pod) usage(path string) any {
	return p.get(path, "admin-token").body["project"].(map[string]any)["usage"]
}

// statuses sends a batch, and returns the status of each item.
func (p *pod) statuses(key string, events ...string) (list []int) {
	r := p.post("/v1/events/batch", key, strings.Join(events, "\n"))
	require.Contains(p.t, []int{202, 207}, r.status, r.text)
	for _, result := range r.body["results"].([]any) {
		list = append(list, int(result.(map[string]any)["status"].(float64)))
	}
	return list
}

func (p *pod) flushRedis() { require.NoError(p.t, p.process.redis.FlushAll(p.t.Context()).Err()) }

func TestQuotaHoldsAcrossPodsAndUnderBacklog(t *testing.T) {
	r := newRig(t, "KAFKA_PARTITIONS=3")
	pods := []*pod{r.start(Ingest | Query), r.start(Ingest)}
	key, path := pods[0].newProject(`,"eventQuota":25`)

	var accepted atomic.Int64
	var senders sync.WaitGroup
	for i, e := range events(0, 60) {
		senders.Go(func() {
			if pods[i%2].post("/events", key, e).status == 202 {
				accepted.Add(1)
			}
		})
	}
	senders.Wait()
	require.EqualValues(t, 25, accepted.Load())
	require.Equal(t, 429, r.start(Ingest).send(key, "late").status, "on a pod that has seen none of it")
	require.EqualValues(t, 25, pods[0].usage(path))
	require.Equal(t, 202, pods[0].send(pods[0].newKey(""), "sibling").status)

	// It applies only to events that are not yet acknowledged.
	require.Equal(t, 200, pods[0].call("PATCH", path, "admin-token", `{"eventQuota":1}`).status)
	r.start(Consumer)
	r.awaitStored(26)
}

func TestQuotaRefusesItemsButNoDuplicateAndLeavesNoDedupeEntry(t *testing.T) {
	r := newRig(t)
	p := r.start(all)
	key, path := p.newProject(`,"eventQuota":2`)
	plain := func(id string) string { return event(id, "s", "") }
	keyed := func(id string) string { return `{"idempotency_key":"once",` + plain(id)[1:] }

	require.Equal(t, []int{202, 200, 400, 202, 429, 429}, p.statuses(key, plain("a"), plain("a"), "{}", keyed("b"), plain("c"), plain("c")))
	require.Equal(t, []int{200, 200, 429}, p.statuses(key, plain("a"), keyed("b2"), plain("c")))
	refused := p.send(key, "c")
	require.Equal(t, "3600", refused.header.Get("Retry-After"))
	require.JSONEq(t, `{"accepted":false,"error":"Event quota exceeded for this project","quota":2,"usage":2,"project":"`+
		strings.TrimPrefix(path, "/admin/projects/")+`"}`, refused.text)

	r.awaitStored(2)
	p.flushRedis()
	require.Equal(t, []int{429, 200}, p.statuses(key, plain("c"), plain("a")))
	require.JSONEq(t, `{"accepted":true,"duplicate":true,"id":"b"}`, p.post("/events", key, keyed("b3")).text)

	p.call("PATCH", path, "admin-token", `{"eventQuota":3}`)
	require.Equal(t, []int{202, 429}, p.statuses(key, plain("c"), plain("d")))
	r.awaitStored(3)
}

func TestQuotaHoldsWhileAPartIsDown(t *testing.T) {
	r := newRig(t)
	front := r.start(Ingest | Query)
	r.start(Consumer)
	key, path := front.newProject(`,"eventQuota":2`)
	require.Equal(t, 202, front.send(key, "a").status)
	front.postgres.freeze()
	require.Equal(t, []int{202, 429}, front.statuses(key, events(0, 2)...))
	front.postgres.restore()

	eventually(t, "the quota is raised", func() bool { return front.call("PATCH", path, "admin-token", `{"eventQuota":3}`).status == 200 })
	front.redis.freeze()
	require.Equal(t, []int{202, 429}, front.statuses(key, events(2, 4)...))
	r.awaitStored(3)
}

func TestEventRateRefusesTheExcessOfABatchUntilItIsSentAgain(t *testing.T) {
	r := newRig(t)
	p := r.start(all)
	key, _ := p.newProject(`,"eventsPerSecond":3`)
	require.Equal(t, []int{202, 202, 202, 429, 429}, p.statuses(key, events(0, 5)...))
	p.deliver(p.newKey(""), events(10, 20)...)
	eventually(t, "the rest is taken", func() bool { return p.statuses(key, events(0, 5)...)[4] == 202 })
	r.awaitStored(15)
}
