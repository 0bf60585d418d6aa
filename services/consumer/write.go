package consumer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/live"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/writer"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

// attemptTimeout ends a wait on a connection that will never answer.
const attemptTimeout = 30 * time.Second

// chunk is consecutive entries of one partition, decoded for the store.
type chunk struct {
	run   []*eventlog.Entry
	batch writer.Batch
	// unreadable is set if some entry cannot be decoded.
	unreadable error
}

func decode(p record.Partition, run []*eventlog.Entry) chunk {
	end := eventlog.After(run[len(run)-1])
	s := chunk{run: run, batch: writer.Batch{
		Partition: p, From: run[0].Offset, To: end.Offset, Epoch: end.Epoch, Records: make([]*record.Record, 0, len(run)),
	}}
	records := make([]record.Record, len(run))
	for i, entry := range run {
		switch {
		case record.IsErasure(entry.Value):
			var erasure record.Erasure
			erasure, s.unreadable = record.DecodeErasure(entry.Value)
			s.batch.Erasures = append(s.batch.Erasures, erasure)
		case record.IsScore(entry.Value):
			var score *record.Score
			score, s.unreadable = record.DecodeScore(entry.Value)
			s.batch.Scores = append(s.batch.Scores, score)
		default:
			s.unreadable = records[i].Decode(entry.Value)
			s.batch.Records = append(s.batch.Records, &records[i])
		}
		if s.unreadable != nil {
			return s
		}
	}
	s.batch.Prepare()
	return s
}

// write stores a chunk. It waits out passing faults, so an error means that
// the membership must start again.
func (m *membership) write(ctx context.Context, s chunk) error {
	p, run := s.batch.Partition, s.run
	err := m.storeAlone(ctx, s)
	if moved, ok := errors.AsType[*writer.MovedError](err); ok {
		return m.skipStored(ctx, p, run, moved)
	}
	if _, ok := errors.AsType[*badRecordError](err); !ok {
		return err
	}
	if len(run) == 1 {
		return m.deadLetter(ctx, p, run[0], err)
	}
	// Halving finds one bad record among n in 2 log n steps, and keeps the order.
	if err := m.write(ctx, decode(p, run[:len(run)/2])); err != nil {
		return err
	}
	return m.write(ctx, decode(p, run[len(run)/2:]))
}

// badRecordError means that some record of a run can never be stored.
type badRecordError struct{ error }

func (m *membership) storeAlone(ctx context.Context, s chunk) error {
	if s.unreadable != nil {
		return &badRecordError{s.unreadable}
	}
	start := time.Now()
	appended, err := m.append(ctx, s.batch)
	if err == nil {
		m.announce(appended, time.Since(start), s)
	}
	return err
}

// writeTogether tries once to store several chunks in one transaction. The sessions of a run lie in different
// partitions, and apart they would each wait for its row and read it anew. Whatever goes wrong, write sorts it out for each.
func (m *membership) writeTogether(ctx context.Context, chunks []chunk) error {
	if len(chunks) > 1 && !slices.ContainsFunc(chunks, func(s chunk) bool { return s.unreadable != nil }) {
		batches := make([]writer.Batch, len(chunks))
		for i, s := range chunks {
			batches[i] = s.batch
		}
		attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		start := time.Now()
		if appended, err := m.writer.Append(attempt, batches...); err == nil {
			m.announce(appended, time.Since(start), chunks...)
			return nil
		}
	}
	for _, s := range chunks {
		if err := m.write(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// announce tells the metrics, the group and the streams of what has been stored.
func (m *membership) announce(appended []store.Appended, took time.Duration, chunks ...chunk) {
	read, stored := 0, 0
	for _, s := range chunks {
		read += len(s.batch.Records)
	}
	for _, batch := range appended {
		stored += len(batch.Records)
	}
	m.metrics.countBatch(read, stored, took)
	for _, s := range chunks {
		m.advance(s.batch.Partition, s.run[len(s.run)-1])
	}
	// If this is lost, streams find a batch number missing and report the gap.
	_ = live.PublishEvents(m.Redis, live.Watched(m.Redis, appended))
}

func (m *membership) append(ctx context.Context, batch writer.Batch) ([]store.Appended, error) {
	return retry.Forever(ctx, m.Log, "store events", func() ([]store.Appended, error) {
		ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		appended, err := m.writer.Append(ctx, batch)
		if _, ok := errors.AsType[*writer.UnstorableError](err); ok {
			return nil, retry.Stop(&badRecordError{err})
		}
		if _, ok := errors.AsType[*writer.MovedError](err); ok {
			return nil, retry.Stop(err)
		}
		return appended, err
	})
}

// skipStored goes on from the stored position if that is ahead: the partition's
// last owner got further, or our own commit went through and its reply did not.
func (m *membership) skipStored(ctx context.Context, p record.Partition, run []*eventlog.Entry, moved *writer.MovedError) error {
	done := min(moved.Offset-run[0].Offset, int64(len(run)))
	switch {
	case done <= 0 || !moved.Reaches(eventlog.After(run[done-1])):
		return fmt.Errorf("partition %d is at offset %d, of epoch %d, but %w", p.Number, run[0].Offset, run[0].LeaderEpoch, moved)
	case done == int64(len(run)):
		// Or a restore to the middle of the run would go unnoticed while the log is quiet.
		m.advance(p, run[len(run)-1])
		return nil
	}
	return m.write(ctx, decode(p, run[done:]))
}

// deadLetter copies an entry to the dead-letter topic, and only then moves past it.
func (m *membership) deadLetter(ctx context.Context, p record.Partition, entry *eventlog.Entry, reason error) error {
	if _, err := retry.Forever(ctx, m.Log, "write a dead letter", func() (any, error) {
		ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		return nil, m.EventLog.AppendDeadLetter(ctx, entry, reason.Error())
	}); err != nil {
		return err
	}
	m.metrics.deadLetters.Inc()
	m.Log.Error("a record cannot be stored, and is now a dead letter", "partition", p.Number, "offset", entry.Offset, "reason", reason)

	if _, err := m.append(ctx, writer.Batch{Partition: p, From: entry.Offset, To: entry.Offset + 1, Epoch: entry.LeaderEpoch}); err != nil {
		return err
	}
	m.advance(p, entry)
	return nil
}

func (m *membership) advance(p record.Partition, last *eventlog.Entry) {
	m.progress.set(p, last.Offset+1)
	m.reader.Done(last)
}
