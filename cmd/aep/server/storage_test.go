package server

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

func TestResendAfterKafkaRefusedIsStored(t *testing.T) {
	r := newRig(t)
	p := r.start(all)
	key := p.newKey("")
	r.kafkaServer.Cluster.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		produce := request.(*kmsg.ProduceRequest)
		require.EqualValues(t, -1, produce.Acks)
		response := produce.ResponseKind().(*kmsg.ProduceResponse)
		response.Topics = []kmsg.ProduceResponseTopic{{
			Topic: produce.Topics[0].Topic, TopicID: produce.Topics[0].TopicID,
			Partitions: []kmsg.ProduceResponseTopicPartition{{ErrorCode: kerr.InvalidRecord.Code}},
		}}
		return response, nil, true
	})
	requireRetryable(t, p.send(key, "a"))
	p.deliver(key, event("a", "s", ""))
	r.awaitStored(1)
}

func TestPostgresThatWentBackCatchesUpUnaided(t *testing.T) {
	r := newRig(t, "KAFKA_PARTITIONS=3")
	p := r.start(all)
	key := p.newKey("")
	p.deliver(key, events(0, 50)...)
	r.awaitStored(50)
	restore := r.backUp()
	watcher := p.stream(key)
	p.deliver(key, events(50, 100)...)
	r.awaitStored(100)

	r.exec(restore) // and nothing more is sent
	r.awaitStored(100)
	watcher.await("stream.gap")
}

func TestReplayOfTheWholeLogChangesNothing(t *testing.T) {
	r := newRig(t)
	p := r.start(all)
	key := p.newKey("")
	p.deliver(key, events(0, 50)...)
	r.awaitStored(50)

	r.exec(`UPDATE positions SET next_offset = 0`)
	p.deliver(key, events(50, 60)...)
	r.awaitStored(60)
	eventually(t, "the replay is counted", func() bool { return p.metric("aep_consumer_duplicates_total") == 50 })
}

func TestConsumersComeAndGoAndFreeze(t *testing.T) {
	r := newRig(t, "KAFKA_PARTITIONS=6")
	front := r.start(Ingest | Query)
	key, sent := front.newKey(""), 0
	flow := func() {
		for range 10 {
			front.deliver(key, events(sent, sent+20)...)
			sent += 20
		}
	}
	first := r.start(Consumer)
	flow()
	second := r.start(Consumer)
	flow()
	require.NoError(t, first.stop())
	flow()
	r.awaitStored(sent)

	// The second consumer stops in the middle of a transaction, holding its locks.
	lock, err := r.db.Begin(t.Context())
	require.NoError(t, err)
	_, err = lock.Exec(t.Context(), `LOCK blocks`)
	require.NoError(t, err)
	flow()
	eventually(t, "a writer waits", func() bool {
		return r.count(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'`) > 0
	})
	second.postgres.freeze()
	second.kafka.freeze()
	require.NoError(t, lock.Rollback(t.Context()))
	third := r.start(Consumer)
	r.awaitStored(sent)

	second.postgres.restore()
	second.kafka.restore()
	require.NoError(t, third.stop())
	flow()
	r.awaitStored(sent)

	groups := kadm.NewClient(r.kafkaClient())
	eventually(t, "the group's offsets show no lag", func() bool {
		lags, err := groups.Lag(t.Context(), "aep-consumer")
		return err == nil && lags.Ok() && len(lags["aep-consumer"].Lag) > 0 && lags["aep-consumer"].Lag.Total() == 0
	})
}

func TestSkippedOffsetsAreReportedAsLoss(t *testing.T) {
	r := newRig(t)
	front := r.start(Ingest | Query)
	front.deliver(front.newKey(""), events(0, 10)...)
	expired := kadm.Offsets{}
	expired.AddOffset("aep.events", 0, 4, -1)
	_, err := kadm.NewClient(r.kafkaClient()).DeleteRecords(t.Context(), expired)
	require.NoError(t, err)

	consumer := r.start(Consumer)
	r.awaitStored(6)
	require.InDelta(t, 4, consumer.metric("aep_consumer_lost_records_total"), 0)
	require.Contains(t, r.logs.String(), "data loss")
}

func TestPositionPastTheEndOfTheLogHidesNoNewEvent(t *testing.T) {
	r := newRig(t)
	front, consumer := r.start(Ingest|Query), r.start(Consumer)
	key := front.newKey("")
	front.deliver(key, events(0, 2)...)
	r.awaitStored(2)
	require.NoError(t, consumer.stop())

	r.exec(`UPDATE positions SET next_offset = 100`) // as if Kafka had been restored from a backup
	front.deliver(key, events(2, 4)...)
	r.start(Consumer)
	r.awaitStored(4)
	require.Contains(t, r.logs.String(), "data loss")
}

func TestBadRecordsBecomeDeadLettersAndCanBeReplayed(t *testing.T) {
	r := newRig(t)
	front := r.start(Ingest | Query)
	key := front.newKey("")
	r.exec(`ALTER TABLE summaries ADD CONSTRAINT picky CHECK (session_id <> 'refused')`)
	front.deliver(key, append(events(0, 250), event("odd", "refused", ""))...)
	withNUL := record.Record{Header: aep.Header{ID: "nul", SessionID: "a\x00", Type: aep.ToolCalled, Time: time.Now()}, Tenant: "acme", JSON: []byte("{}")}
	require.NoError(t, r.kafkaClient().ProduceSync(t.Context(), kgo.StringRecord("garbage"), kgo.SliceRecord(withNUL.Append(nil))).FirstErr())
	front.deliver(key, events(250, 499)...)

	consumer := r.start(Consumer)
	r.awaitStored(499)
	require.InDelta(t, 3, consumer.metric("aep_consumer_dead_letters_total"), 0)
	listed := front.get("/admin/dead-letters", "admin-token")
	require.EqualValues(t, 3, listed.body["total"])
	require.Contains(t, listed.text, `"event_id":"odd"`)
	require.Contains(t, listed.text, "picky")

	r.exec(`ALTER TABLE summaries DROP CONSTRAINT picky`)
	require.JSONEq(t, `{"replayed":3}`, front.post("/admin/dead-letters/replay", "admin-token", "").text)
	r.awaitStored(500)
	eventually(t, "the other two are back", func() bool { return consumer.metric("aep_consumer_dead_letters_total") == 5 })
	require.EqualValues(t, 2, front.get("/admin/dead-letters", "admin-token").body["total"])
}

func TestReadsWaitForWritesAndThenSayHowFarBehindTheyAre(t *testing.T) {
	r := newRig(t)
	front := r.start(Ingest | Query)
	key := front.newKey("")
	front.deliver(key, events(0, 3)...)

	behind := front.get("/sessions", key)
	require.Equal(t, 200, behind.status)
	require.Equal(t, "3", behind.header.Get(aep.LagHeader))
	require.Empty(t, front.get("/sessions?consistency=eventual", key).header.Get(aep.LagHeader))
	require.InDelta(t, 3, front.metric("aep_consumer_lag_events"), 0)
	require.GreaterOrEqual(t, front.metric("aep_consumer_lag_seconds"), 2.0)

	r.start(Consumer)
	r.awaitStored(3)
	require.Zero(t, front.metric("aep_consumer_lag_seconds"))
	for i := range 30 {
		front.deliver(key, event(fmt.Sprint("r", i), "fresh", ""))
		if read := front.get("/sessions/fresh", key); read.header.Get(aep.LagHeader) == "" {
			require.EqualValues(t, i+1, read.body["event_count"])
		}
	}
}
