package eventlog

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

const (
	// maxBatchBytes is the largest record with its key and Kafka's framing, and
	// a dead letter's headers. Kafka's default limit is just under it.
	maxBatchBytes = record.MaxBytes + 8<<10
	// maxBufferedBytes bounds what requests that timed out leave behind.
	maxBufferedBytes = 64 << 20
)

func producerOptions(cfg config.Kafka) []kgo.Opt {
	return []kgo.Opt{
		kgo.DefaultProduceTopic(cfg.Topic),
		kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.ProducerBatchMaxBytes(maxBatchBytes),
		kgo.MaxBufferedBytes(maxBufferedBytes),
		// Hardly a record is under 256 bytes, so it is the limit on bytes that binds.
		kgo.MaxBufferedRecords(maxBufferedBytes / 256),
		kgo.ProducerBatchCompression(map[string]kgo.CompressionCodec{
			"none": kgo.NoCompression(), "snappy": kgo.SnappyCompression(),
			"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
		}[cfg.Compression]),
		// The default linger stays. ProduceSync ends it as soon as all its
		// records are queued, so it adds no wait and makes them one request.
	}
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Append writes records, each session's in order. It returns nil only when
// every in-sync replica has them all, with the positions just after each tenant's records.
// After an error, which comes no later than the end of ctx, any may yet be written.
func (l *Log) Append(ctx context.Context, records []*record.Record) (map[string]record.Positions, error) {
	topic, err := l.TopicID()
	if err != nil {
		return nil, err
	}
	size := 0
	for _, r := range records {
		size += len(record.Key{}) + r.Size()
	}
	buffer := buffers.Get().(*[]byte)
	*buffer = slices.Grow((*buffer)[:0], size)
	data := *buffer
	backing := make([]kgo.Record, len(records))
	messages := make([]*kgo.Record, len(records))
	for i, r := range records {
		key := record.SessionKey(r.Tenant, r.SessionID)
		start := len(data)
		data = r.Append(append(data, key[:]...))
		backing[i] = kgo.Record{Key: data[start : start+len(key)], Value: data[start+len(key):], Timestamp: r.Received}
		messages[i] = &backing[i]
	}
	if err := l.produce(ctx, l.client, messages...); err != nil {
		return nil, err // the client may still have the buffer
	}
	buffers.Put(buffer)

	ends := map[string]record.Positions{}
	for i, r := range records {
		if ends[r.Tenant] == nil {
			ends[r.Tenant] = record.Positions{}
		}
		ends[r.Tenant][record.Partition{Topic: topic, Number: messages[i].Partition}] = record.Position{Offset: messages[i].Offset + 1}
	}
	for _, positions := range ends {
		l.addEpochs(positions)
	}
	return ends, nil
}

// addEpochs makes up for Kafka's reply, which has no epoch. The one that the client last heard of is nearly always the same.
func (l *Log) addEpochs(positions record.Positions) {
	for p, position := range positions {
		_, position.Epoch, _ = l.client.PartitionLeader(l.cfg.Topic, p.Number)
		positions[p] = position
	}
}

func (l *Log) produce(ctx context.Context, client *kgo.Client, messages ...*kgo.Record) error {
	if len(messages) == 0 {
		return nil
	}
	err := within(ctx, func() error {
		if err := client.ProduceSync(ctx, messages...).FirstErr(); err != nil {
			return err
		}
		return l.sync()
	})
	if err != nil {
		return cmp.Or(l.diskFault(), err)
	}
	return nil
}
