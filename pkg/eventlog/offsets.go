package eventlog

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// Backlog is the part of a partition that is still to be stored.
type Backlog struct {
	// From is the stored position, unless the log no longer has the records there.
	From record.Position
	// End is the offset after the last record.
	End int64
	// Lost counts the offsets between the stored position and From.
	Lost int64
}

// Backlogs compares stored positions with the log, for each of its partitions.
// Read the positions first: the end of the log is then behind them only if records were lost.
func (l *Log) Backlogs(ctx context.Context, stored record.Positions) (map[record.Partition]Backlog, error) {
	starts, ends, err := l.bounds(ctx, l.cfg.Topic)
	if err != nil {
		return nil, err
	}
	epochEnds, err := l.epochEnds(ctx, stored, ends)
	if err != nil {
		return nil, err
	}
	backlogs := make(map[record.Partition]Backlog, len(ends))
	for p, end := range ends {
		from := stored[p]
		if epochEnd, ended := epochEnds[p]; ended && epochEnd.Offset < from.Offset {
			from = epochEnd
		}
		if from.Offset < starts[p].Offset || from.Offset > end.Offset {
			from = record.Position{Offset: starts[p].Offset, Epoch: record.NoEpoch}
		}
		moved := from.Offset - stored[p].Offset
		backlogs[p] = Backlog{From: from, End: end.Offset, Lost: max(moved, -moved)}
	}
	return backlogs, nil
}

// epochEnds asks where the log's records of each position's epoch end, for partitions that
// have had another leader since. The offset is -1 where the leader knows nothing of the epoch.
func (l *Log) epochEnds(ctx context.Context, stored, ends record.Positions) (record.Positions, error) {
	var request kadm.OffsetForLeaderEpochRequest
	for p, end := range ends {
		if at := stored[p]; at.Offset > 0 && at.Epoch != record.NoEpoch && end.Epoch != record.NoEpoch && at.Epoch != end.Epoch {
			request.Add(l.cfg.Topic, p.Number, at.Epoch)
		}
	}
	if len(request) == 0 {
		return nil, nil
	}
	return l.askPositions(ctx, func(ctx context.Context, found func(int32, record.Position)) error {
		answers, err := l.admin.OffsetForLeaderEpoch(ctx, request)
		for _, a := range answers[l.cfg.Topic] {
			found(a.Partition, record.Position{Offset: a.EndOffset, Epoch: a.LeaderEpoch})
			err = errors.Join(err, a.Err)
		}
		return err
	})
}

// Trim deletes the records before the given positions.
func (l *Log) Trim(ctx context.Context, before record.Positions) error {
	return l.trim(ctx, l.cfg.Topic, before)
}

func (l *Log) trim(ctx context.Context, topic string, before record.Positions) error {
	offsets := kadm.Offsets{}
	for p, position := range before {
		offsets.AddOffset(topic, p.Number, position.Offset, record.NoEpoch)
	}
	deleted, err := l.admin.DeleteRecords(ctx, offsets)
	return errors.Join(err, deleted.Error())
}

// bounds returns each partition's first offset, and the one after its last with its leader's epoch.
func (l *Log) bounds(ctx context.Context, topic string) (starts, ends record.Positions, err error) {
	starts, err = l.listOffsets(ctx, topic, l.admin.ListStartOffsets)
	if err != nil {
		return nil, nil, err
	}
	ends, err = l.listOffsets(ctx, topic, l.admin.ListEndOffsets)
	return starts, ends, err
}

func (l *Log) listOffsets(ctx context.Context, topic string, list func(context.Context, ...string) (kadm.ListedOffsets, error)) (record.Positions, error) {
	return l.askPositions(ctx, func(ctx context.Context, found func(int32, record.Position)) error {
		listed, err := list(ctx, topic)
		listed.Each(func(o kadm.ListedOffset) { found(o.Partition, record.Position{Offset: o.Offset, Epoch: o.LeaderEpoch}) })
		return errors.Join(err, listed.Error())
	})
}

func (l *Log) askPositions(ctx context.Context, ask func(context.Context, func(partition int32, at record.Position)) error) (record.Positions, error) {
	id, err := l.TopicID()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, adminTimeout)
	defer cancel()
	positions := record.Positions{}
	found := func(partition int32, at record.Position) {
		positions[record.Partition{Topic: id, Number: partition}] = at
	}
	if err := within(ctx, func() error { return ask(ctx, found) }); err != nil {
		return nil, err
	}
	return positions, nil
}
