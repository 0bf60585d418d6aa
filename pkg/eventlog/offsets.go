package eventlog

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/aep-pipeline/aep-pipeline/pkg/record"
)

// Bounds returns, for each partition, its first offset and the one after its last.
func (l *Log) Bounds(ctx context.Context) (start, end record.Offsets, err error) {
	return l.bounds(ctx, l.cfg.Topic)
}

// Trim deletes the records before the given offsets.
func (l *Log) Trim(ctx context.Context, before record.Offsets) error {
	return l.trim(ctx, l.cfg.Topic, before)
}

func (l *Log) bounds(ctx context.Context, topic string) (start, end record.Offsets, err error) {
	if start, err = l.listOffsets(ctx, topic, l.admin.ListStartOffsets); err != nil {
		return nil, nil, err
	}
	end, err = l.listOffsets(ctx, topic, l.admin.ListEndOffsets)
	return start, end, err
}

func (l *Log) listOffsets(ctx context.Context, topic string, list func(context.Context, ...string) (kadm.ListedOffsets, error)) (record.Offsets, error) {
	id, err := l.TopicID()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, adminTimeout)
	defer cancel()
	offsets := record.Offsets{}
	if err := within(ctx, func() error {
		listed, err := list(ctx, topic)
		listed.Each(func(o kadm.ListedOffset) { offsets[record.Partition{Topic: id, Number: o.Partition}] = o.Offset })
		return errors.Join(err, listed.Error())
	}); err != nil {
		return nil, err
	}
	return offsets, nil
}

func (l *Log) trim(ctx context.Context, topic string, before record.Offsets) error {
	offsets := kadm.Offsets{}
	for p, offset := range before {
		offsets.AddOffset(topic, p.Number, offset, -1)
	}
	deleted, err := l.admin.DeleteRecords(ctx, offsets)
	return errors.Join(err, deleted.Error())
}
