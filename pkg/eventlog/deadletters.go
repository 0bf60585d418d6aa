package eventlog

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// A dead letter is the record's own key and value, with these headers.
const (
	headerReason    = "aep-reason"
	headerPartition = "aep-source-partition"
	headerOffset    = "aep-source-offset"
)

// DeadLetter describes a record that could not be stored.
type DeadLetter struct {
	Offset          int64
	Time            time.Time
	Reason          string
	SourcePartition int
	SourceOffset    int64
	Bytes           int
	// Record is nil if the record cannot be read. It has no JSON.
	Record *record.Record
}

func (l *Log) deadLetterTopic() string { return l.cfg.Topic + ".dead" }

// AppendDeadLetter copies an entry to the dead-letter topic, and returns nil once it is safe there.
func (l *Log) AppendDeadLetter(ctx context.Context, entry *Entry, reason string) error {
	value := entry.Value
	if len(entry.Key)+len(value) > record.MaxBytes+len(record.Key{}) {
		// Only another program can have written it, and it would never fit.
		value, reason = nil, fmt.Sprintf("%s; its %d bytes are too many to copy", reason, len(value))
	}
	return l.produce(ctx, l.client, &kgo.Record{
		Topic: l.deadLetterTopic(), Key: entry.Key, Value: value,
		Headers: []kgo.RecordHeader{
			{Key: headerReason, Value: []byte(reason)},
			{Key: headerPartition, Value: strconv.AppendInt(nil, int64(entry.Partition), 10)},
			{Key: headerOffset, Value: strconv.AppendInt(nil, entry.Offset, 10)},
		},
	})
}

// DeadLetters returns the newest dead letters, newest first, and how many there are.
func (l *Log) DeadLetters(ctx context.Context, limit int) (letters []DeadLetter, total int64, err error) {
	from, to, err := l.bounds(ctx, l.deadLetterTopic())
	if err != nil {
		return nil, 0, err
	}
	for p := range from {
		total += to[p].Offset - from[p].Offset
		from[p] = record.Position{Offset: max(from[p].Offset, to[p].Offset-int64(limit))}
	}
	err = l.scan(ctx, l.deadLetterTopic(), from, to, func(entry *Entry) error {
		letters = append(letters, newDeadLetter(entry))
		return nil
	})
	slices.Reverse(letters)
	return letters, total, err
}

// ReplayDeadLetters moves every dead letter back to the log. One that still
// cannot be stored becomes a dead letter again.
func (l *Log) ReplayDeadLetters(ctx context.Context) (replayed int, err error) {
	from, to, err := l.bounds(ctx, l.deadLetterTopic())
	if err != nil {
		return 0, err
	}
	err = l.scan(ctx, l.deadLetterTopic(), from, to, func(entry *Entry) error {
		replayed++
		return l.produce(ctx, l.client, &kgo.Record{Key: entry.Key, Value: entry.Value})
	})
	if err != nil || replayed == 0 {
		return 0, err
	}
	return replayed, l.trim(ctx, l.deadLetterTopic(), to)
}

func newDeadLetter(entry *Entry) DeadLetter {
	letter := DeadLetter{Offset: entry.Offset, Time: entry.Timestamp, Bytes: len(entry.Value)}
	for _, header := range entry.Headers {
		switch value := string(header.Value); header.Key {
		case headerReason:
			letter.Reason = value
		case headerPartition:
			letter.SourcePartition, _ = strconv.Atoi(value)
		case headerOffset:
			letter.SourceOffset, _ = strconv.ParseInt(value, 10, 64)
		}
	}
	r := new(record.Record)
	if err := r.Decode(entry.Value); err == nil {
		r.JSON, letter.Record = nil, r
	}
	return letter
}
