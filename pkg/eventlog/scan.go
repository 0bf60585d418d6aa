package eventlog

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// Oldest returns the earliest arrival among the records at the given positions,
// each of which must be in the log.
func (l *Log) Oldest(ctx context.Context, at record.Positions) (time.Time, error) {
	after := record.Positions{}
	for p, position := range at {
		after[p] = record.Position{Offset: position.Offset + 1}
	}
	oldest := time.Now()
	err := l.scan(ctx, l.cfg.Topic, at, after, func(entry *Entry) error {
		if entry.Timestamp.Before(oldest) {
			oldest = entry.Timestamp
		}
		return nil
	})
	return oldest, err
}

// scan visits a range of each partition, outside the consumer group.
func (l *Log) scan(ctx context.Context, topic string, from, to record.Positions, visit func(*Entry) error) error {
	starts, ends := map[int32]kgo.Offset{}, map[int32]int64{}
	for p, start := range from {
		if start.Offset < to[p].Offset {
			starts[p.Number], ends[p.Number] = kgo.NewOffset().At(start.Offset), to[p].Offset
		}
	}
	if len(ends) == 0 {
		return nil
	}
	client, err := l.newClient(
		kgo.ConsumePartitions(assignment{topic: starts}),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		// Oldest needs only one record of each partition, so fetches are small and do not wait long.
		kgo.FetchMaxPartitionBytes(64<<10),
		kgo.FetchMaxWait(100*time.Millisecond),
	)
	if err != nil {
		return err
	}
	defer client.Close()
	for len(ends) > 0 {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		for entry := range fetches.RecordsAll() {
			end, wanted := ends[entry.Partition]
			if !wanted {
				continue
			}
			if err := visit(entry); err != nil {
				return err
			}
			if entry.Offset+1 >= end {
				delete(ends, entry.Partition)
				client.PauseFetchPartitions(map[string][]int32{topic: {entry.Partition}})
			}
		}
	}
	return nil
}
