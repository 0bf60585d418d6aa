package eventlog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

const (
	// fetchBytes is asked of each broker at a time, compressed. One fetch is buffered
	// per broker, so this and pollBytes bound a consumer's memory under any backlog.
	fetchBytes = 1 << 20
	// pollBytes is how much of a backlog a consumer takes at a time, about 10,000 typical events. It then
	// holds some 15 times as much in memory. Twice the size was no faster.
	pollBytes = 9 << 20
	// A lull is longer than the gaps that a busy broker leaves. At a quarter of this, four consumers took a third more CPU time.
	lull = 200 * time.Millisecond
	// leaveTimeout keeps a frozen broker from holding up a shutdown.
	leaveTimeout = 3 * time.Second
)

// Entry is a record as the log holds it.
type Entry = kgo.Record

// After returns the position just after an entry.
func After(entry *Entry) record.Position {
	return record.Position{Offset: entry.Offset + 1, Epoch: entry.LeaderEpoch}
}

// Reader is one member of the consumer group.
type Reader struct {
	log    *Log
	client *kgo.Client
	abort  context.CancelFunc
	topic  uuid.UUID

	mu       sync.Mutex
	assigned []int32
}

// Resume says where to start in partitions that a reader has just been given.
type Resume func(context.Context, []record.Partition) (record.Positions, error)

// Join adds a member to the group. The group only shares out the partitions:
// resume decides the offsets, and those committed to it are for lag tools.
func (l *Log) Join(resume Resume) (*Reader, error) {
	topic, err := l.TopicID()
	if err != nil {
		return nil, err
	}
	ctx, abort := context.WithCancel(context.Background())
	r := &Reader{log: l, abort: abort, topic: topic}
	r.client, err = l.newClient(
		kgo.WithContext(ctx),
		kgo.ConsumerGroup(l.cfg.Group),
		kgo.ConsumeTopics(l.cfg.Topic),
		kgo.SessionTimeout(l.cfg.SessionTimeout),
		kgo.HeartbeatInterval(time.Second), // members learn of a rebalance by heartbeat
		kgo.AdjustFetchOffsetsFn(r.startFrom(resume)),
		// An offset out of range is data loss. It must surface, not be skipped.
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.AutoCommitMarks(),
		kgo.OnPartitionsAssigned(r.gain),
		kgo.OnPartitionsLost(r.lose),
		kgo.OnPartitionsRevoked(func(ctx context.Context, client *kgo.Client, revoked map[string][]int32) {
			r.lose(ctx, client, revoked)
			_ = client.CommitMarkedOffsets(ctx) // as the client would without this callback; only lag tools read them
		}),
		kgo.FetchMaxBytes(fetchBytes),
		kgo.FetchMaxPartitionBytes(fetchBytes),
		// A partition that is gained waits for the fetch in progress to end.
		kgo.FetchMaxWait(500*time.Millisecond),
	)
	if err != nil {
		abort()
		return nil, err
	}
	return r, nil
}

func (r *Reader) gain(_ context.Context, _ *kgo.Client, gained map[string][]int32) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.assigned = append(r.assigned, gained[r.log.cfg.Topic]...)
}

func (r *Reader) lose(_ context.Context, _ *kgo.Client, lost map[string][]int32) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.assigned = slices.DeleteFunc(r.assigned, func(number int32) bool { return slices.Contains(lost[r.log.cfg.Topic], number) })
}

// Assigned returns the partitions that the group has given this reader, in order.
func (r *Reader) Assigned() []int32 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(slices.Values(r.assigned))
}

type assignment = map[string]map[int32]kgo.Offset

func (r *Reader) startFrom(resume Resume) func(context.Context, assignment) (assignment, error) {
	return func(ctx context.Context, assigned assignment) (assignment, error) {
		var partitions []record.Partition
		for number := range assigned[r.log.cfg.Topic] {
			partitions = append(partitions, record.Partition{Topic: r.topic, Number: number})
		}
		positions, err := resume(ctx, partitions)
		for p, position := range positions {
			// With the epoch, the client fails the poll if a later leader has cut the log before here.
			assigned[r.log.cfg.Topic][p.Number] = kgo.NewOffset().At(position.Offset).WithEpoch(position.Epoch)
		}
		return assigned, err
	}
}

// Poll waits for records, then gathers more until it has plenty or enough ends,
// which must be derived from ctx. Each run in the result has consecutive offsets.
// After an error, close the reader and join again.
//
// A broker answers a fetch as soon as one partition has a record, and a small fetch costs it about as much as
// a large one. So unless there is a backlog, Poll lets records collect for pause between two fetches.
// A pause also says that records are expected. Poll then returns at a lull with what it has, which may be none.
func (r *Reader) Poll(ctx, enough context.Context, pause time.Duration) (map[record.Partition][]*Entry, error) {
	runs := map[record.Partition][]*Entry{}
	size, err := r.fetch(ctx, pause > 0, runs)
	for more := size; err == nil && more > 0 && size < pollBytes && enough.Err() == nil; {
		if more < fetchBytes/4 && retry.Sleep(enough, pause) != nil {
			break
		}
		more, err = r.fetch(enough, pause > 0, runs)
		size += more
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	return runs, r.log.sync()
}

// fetch adds to runs, and returns how many bytes. The end of the wait is no error.
func (r *Reader) fetch(ctx context.Context, untilLull bool, runs map[record.Partition][]*Entry) (size int, err error) {
	if untilLull {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, lull)
		defer cancel()
	}
	size, err = r.gather(r.client.PollFetches(ctx), runs)
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return size, nil
	}
	return size, err
}

func (r *Reader) gather(fetches kgo.Fetches, runs map[record.Partition][]*Entry) (size int, err error) {
	fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
		p := record.Partition{Topic: r.topic, Number: fetched.Partition}
		err = errors.Join(err, fetched.Err)
		for _, entry := range fetched.Records {
			// A partition that left and came back starts from the stored
			// position, so what was gathered before is stored or comes again.
			if run := runs[p]; len(run) > 0 && entry.Offset != run[len(run)-1].Offset+1 {
				runs[p] = nil
			}
			runs[p] = append(runs[p], entry)
			size += len(entry.Value)
		}
	})
	return size, err
}

// Done tells the group, in time, that everything up to an entry is stored.
func (r *Reader) Done(last *Entry) { r.client.MarkCommitRecords(last) }

// Close leaves the group, so that the others take over without waiting.
func (r *Reader) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	_ = r.client.LeaveGroupContext(ctx) // failing that, the session times out
	r.abort()
	r.client.Close()
}
