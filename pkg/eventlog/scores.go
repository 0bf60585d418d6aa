package eventlog

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// AppendScores is Append for the scores of one tenant. Those that share an id stay in order.
func (l *Log) AppendScores(ctx context.Context, scores []*record.Score) (record.Positions, error) {
	topic, err := l.TopicID()
	if err != nil {
		return nil, err
	}
	messages := make([]*kgo.Record, len(scores))
	for i, s := range scores {
		value, err := s.Encode()
		if err != nil {
			return nil, err
		}
		key := s.Key()
		messages[i] = &kgo.Record{Key: key[:], Value: value, Timestamp: s.Received}
	}
	if err := l.produce(ctx, l.client, messages...); err != nil {
		return nil, err
	}
	ends := record.Positions{}
	for _, message := range messages {
		ends[record.Partition{Topic: topic, Number: message.Partition}] = record.Position{Offset: message.Offset + 1}
	}
	l.addEpochs(ends)
	return ends, nil
}
