package consumer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

const (
	watchInterval = 2 * time.Second
	// stuckAfter is far longer than any pause between the statements of a batch.
	stuckAfter = 10 * time.Second
)

var errPositionMoved = errors.New("another consumer moved the position")

// progress is where a membership last knew each partition to be.
type progress struct {
	mu   sync.Mutex
	next map[record.Partition]int64
}

func (p *progress) set(partition record.Partition, next int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.next == nil {
		p.next = map[record.Partition]int64{}
	}
	p.next[partition] = next
}

func (p *progress) offsets() map[record.Partition]int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.next)
}

// resume finds where to start in partitions that the group has just handed over.
func (m *membership) resume(ctx context.Context, partitions []record.Partition) (record.Positions, error) {
	return retry.Forever(ctx, m.Log, "find where to resume", func() (record.Positions, error) {
		ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()

		positions := record.Positions{}
		for _, p := range partitions {
			stored, err := m.Store.OpenPosition(ctx, p)
			if err != nil {
				return nil, err
			}
			positions[p] = stored
		}
		backlogs, err := m.EventLog.Backlogs(ctx, positions)
		if err != nil {
			return nil, err
		}
		for p, stored := range positions {
			backlog, listed := backlogs[p]
			if !listed {
				return nil, fmt.Errorf("partition %d is not listed yet", p.Number)
			}
			if backlog.From != stored {
				if err := m.acceptLoss(ctx, p, stored, backlog); err != nil {
					return nil, err
				}
			}
			positions[p] = backlog.From
			m.progress.set(p, backlog.From.Offset)
		}
		return positions, nil
	})
}

// acceptLoss moves a position forward past records that Kafka has deleted, or back to where
// it cut the log, so that the records which now have those offsets are not taken for stored ones.
func (m *membership) acceptLoss(ctx context.Context, p record.Partition, stored record.Position, backlog eventlog.Backlog) error {
	moved, err := m.Store.MovePosition(ctx, p, stored, backlog.From)
	if err != nil {
		return err
	}
	if !moved {
		return errPositionMoved
	}
	m.metrics.lost.Add(float64(backlog.Lost))
	m.Log.Error("data loss: Kafka no longer holds the records at the stored position",
		"partition", p.Number, "stored_position", stored.Offset, "resuming_at", backlog.From.Offset, "records", backlog.Lost)
	return nil
}

// watch notices what no batch would: a database that went back in time while
// the log is quiet, and a frozen consumer that holds locks. It also keeps the shard current.
func (m *membership) watch(ctx context.Context) error {
	topic, err := m.EventLog.TopicID()
	if err != nil {
		return err
	}
	return retry.Every(ctx, watchInterval, func() error {
		ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		if ended, _ := m.Store.EndStuckWriters(ctx, stuckAfter); ended > 0 {
			m.Log.Warn("ended transactions of a consumer that has stopped responding", "count", ended)
		}
		known := m.progress.offsets()
		stored, err := m.Store.TopicPositions(ctx, topic)
		if err != nil {
			return nil //nolint:nilerr // the next round will look
		}
		m.shard.Store(&store.Shard{Lots: int32(max(len(stored), 1)), Mine: m.reader.Assigned()}) //nolint:gosec // at most config.MaxPartitions
		for p, next := range known {
			if stored[p].Offset < next {
				return fmt.Errorf("the stored position of partition %d went back from %d to %d", p.Number, next, stored[p].Offset)
			}
		}
		return nil
	})
}
