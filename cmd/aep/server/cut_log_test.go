package server

import (
	"context"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/readwait"
)

// loseTail leaves the log as a crash of its host does: Postgres and the tenant's
// watermark are at offset 10, the log ends at 2, and its leader has a new epoch.
func (r *rig) loseTail() (front *pod, key string) {
	front, consumer := r.start(Ingest|Query), r.start(Consumer)
	key = front.newKey("")
	front.deliver(key, events(0, 2)...)
	r.awaitStored(2)
	require.NoError(r.t, consumer.stop())
	require.NoError(r.t, front.stop())

	r.exec(`UPDATE positions SET next_offset = 10`)
	require.NoError(r.t, r.kafkaServer.Cluster.MoveTopicPartition("aep.events", 0, 0))
	front = r.start(Ingest | Query)
	topic, err := front.process.eventLog.TopicID()
	require.NoError(r.t, err)
	require.NoError(r.t, front.process.redis.Exchange(func(ctx context.Context, pipe redis.Pipeliner) {
		readwait.Raise(ctx, pipe, "acme", record.Positions{{Topic: topic}: {Offset: 10}})
	}))
	return front, key
}

func TestRecordsAtReusedOffsetsAreStored(t *testing.T) {
	r := newRig(t)
	front, key := r.loseTail()
	front.deliver(key, events(2, 15)...)
	require.InDelta(t, 13, front.metric("aep_consumer_lag_events"), 0)

	consumer := r.start(Consumer)
	r.awaitStored(15)
	require.InDelta(t, 8, consumer.metric("aep_consumer_lost_records_total"), 0)
	require.Contains(t, r.logs.String(), "data loss")
}

func TestReadsAndErasuresWaitForRecordsAtReusedOffsetsAndNotForLostOnes(t *testing.T) {
	r := newRig(t)
	front, key := r.loseTail()
	front.deliver(key, events(2, 5)...)
	erasure := front.erase(`"sessionId":"s4"`)
	require.NotEmpty(t, front.get("/sessions", key).header.Get(aep.LagHeader))
	require.NotContains(t, front.get(erasure, "admin-token").text, `"done"`)

	r.start(Consumer)
	front.awaitErased(erasure)
	r.awaitStored(4)
	eventually(t, "reads no longer wait", func() bool { return front.get("/sessions", key).header.Get(aep.LagHeader) == "" })
}
