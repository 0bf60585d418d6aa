package eventlog

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// AppendErasure writes an erasure to every partition, so that in any replay it
// comes before each event that was sent after it. After an error it may yet be in any.
func (l *Log) AppendErasure(ctx context.Context, e record.Erasure) error {
	value, err := e.Encode()
	if err != nil {
		return err
	}
	_, partitions, err := l.bounds(ctx, l.cfg.Topic)
	if err != nil {
		return err
	}
	client, err := l.newClient(append(producerOptions(l.cfg), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	if err != nil {
		return err
	}
	defer client.Close()
	var messages []*kgo.Record
	for p := range partitions {
		messages = append(messages, &kgo.Record{Partition: p.Number, Value: value})
	}
	return l.produce(ctx, client, messages...)
}
