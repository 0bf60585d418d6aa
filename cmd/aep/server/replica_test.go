package server

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// startWithReplica returns a whole server whose replica has the schema and one event, of the session s.
func startWithReplica(t *testing.T) (r *rig, p *pod, replica standby, key string) {
	r = newRig(t, "AUDIT_SIGNING_SECRET="+strings.Repeat("a", 32))
	replica = r.replicate()
	p = r.start(all)
	key = p.newKey("")
	p.deliver(key, event("first", "s", "zebra"))
	eventually(t, "the replica has the event", func() bool { return p.get("/sessions/s", key).status == 200 })
	return r, p, replica, key
}

func TestAReplicaAnswersEveryReadAndTheCallersOwnWrites(t *testing.T) {
	r, p, replica, key := startWithReplica(t)
	replica.pause()
	p.deliver(key, event("second", "s", ""))
	r.awaitStored(2)
	behind := p.get("/sessions/s", key)
	require.EqualValues(t, 1, behind.body["event_count"])
	require.Equal(t, "1", behind.header.Get(aep.LagHeader))
	require.Equal(t, 202, p.send(p.newKey(""), "third").status, "settings are the primary's")

	replica.resume()
	eventually(t, "the replica has caught up", func() bool { return p.get("/sessions/s", key).header.Get(aep.LagHeader) == "" })
	for i := range 20 {
		p.deliver(key, event(fmt.Sprint("r", i), "fresh", ""))
		if read := p.get("/sessions/fresh", key); read.header.Get(aep.LagHeader) == "" {
			require.EqualValues(t, i+1, read.body["event_count"])
		}
	}

	p.postgres.cut()
	for path := range strings.FieldsSeq(`/sessions /sessions/s/events /sessions/s/tree /sessions/s/steps /sessions/s/audit-bundle /workflows?tool=x
		/workflows/trace /workflows/trace/graph /workflows/trace/explain /workflows/trace/calls/first /stored-events/first /search?q=zebra /export
		/metrics /metrics?since=2025-12-31T23:59:59.5Z /activity /tenants /workloads
		/analytics/performance /analytics/policy-blocked /analytics/usage /analytics/anomalies`) {
		read := p.get(path, key)
		assert.Equal(t, 200, read.status, "%s: %s", path, read.text)
	}
	requireHealth(t, p, "db", 200)

	p.postgres.restore()
	replica.stop()
	requireRetryable(t, p.get("/sessions", key))
	requireHealth(t, p, "replica", 503)
}

func TestAStreamHasAGapOnlyForWhatAReplicaLackedAsItBegan(t *testing.T) {
	_, p, replica, key := startWithReplica(t)
	early := p.stream(key)
	replica.pause()
	p.deliver(key, event("second", "s", ""))
	require.Empty(t, early.await(`"id":"second"`))

	// This client neither gets the second event in a frame, nor can it fetch it yet.
	late := p.stream(key)
	select {
	case frame := <-early.frames:
		require.FailNow(t, "a replica that is behind is no gap", frame)
	case <-time.After(2500 * time.Millisecond): // two checks of the batch numbers
	}
	replica.resume()
	require.Empty(t, late.await("missed_batch"))
	require.EqualValues(t, 2, p.get("/sessions/s?consistency=eventual", key).body["event_count"])

	p.deliver(key, event("third", "s", ""))
	require.Empty(t, early.await(`"id":"third"`))
	require.Empty(t, late.await(`"id":"third"`))
}

func TestAnErasureIsNotDoneWhileAReplicaServesItsEvents(t *testing.T) {
	r, p, replica, key := startWithReplica(t)
	served := func() string { return p.get("/sessions/s/events?consistency=eventual", key).text }
	replica.pause()
	path := p.erase(`"sessionId":"s"`)
	eventually(t, "the primary has finished", func() bool { return r.count(`SELECT count(finished_at) FROM erasures`) == 1 })
	require.Contains(t, served(), "zebra")
	require.Contains(t, p.get(path, "admin-token").text, `"running"`)

	replica.resume()
	p.awaitErased(path)
	require.NotContains(t, served(), "zebra")
}
