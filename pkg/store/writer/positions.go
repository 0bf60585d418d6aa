package writer

import (
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
)

// MovedError means that the partition's position is not where the batch begins.
type MovedError struct{ record.Position }

func (e *MovedError) Error() string {
	return fmt.Sprintf("the stored position is %d, of epoch %d", e.Offset, e.Epoch)
}

// positions are those of some batches, which are in order of partition.
type positions struct {
	batches []Batch
	// seqs has the last one given out in each partition.
	seqs []int64
	// mayBeErased says that an erasure is later than some record. Nearly always none is.
	mayBeErased bool
}

func (at *positions) partitions() []int32 {
	return store.Column(at.batches, func(b Batch) int32 { return b.Partition.Number })
}

// queuePositions is the compare of compare-and-set. It fails the batch with *MovedError.
func queuePositions(batch *pgx.Batch, batches []Batch) *positions {
	at, firstArrival := &positions{batches: batches}, store.AllTime.Until
	for _, b := range batches {
		for _, r := range b.Records {
			if r.Received.Before(firstArrival) {
				firstArrival = r.Received
			}
		}
	}
	batch.Queue(`
		SELECT array_agg(next_offset ORDER BY partition), array_agg(leader_epoch ORDER BY partition), array_agg(seq ORDER BY partition),
			coalesce((SELECT max(cutoff) FROM erasures) > $3, false)
		FROM (SELECT * FROM positions WHERE topic_id = $1 AND partition = ANY ($2) ORDER BY partition FOR UPDATE) p`,
		batches[0].Partition.Topic, at.partitions(), firstArrival).QueryRow(at.compare)
	return at
}

func (at *positions) compare(row pgx.Row) error {
	var offsets []int64
	var epochs []int32
	if err := row.Scan(&offsets, &epochs, &at.seqs, &at.mayBeErased); err != nil {
		return err
	}
	if len(offsets) < len(at.batches) { // restored to before a partition was known
		return &MovedError{record.Position{Offset: -1, Epoch: record.NoEpoch}}
	}
	for i, b := range at.batches {
		stored := record.Position{Offset: offsets[i], Epoch: epochs[i]}
		if stored.Offset != b.From || (record.Position{Offset: b.To, Epoch: b.Epoch}).Predates(stored) {
			return &MovedError{stored}
		}
	}
	return nil
}

// number gives each event its seq.
func (at *positions) number() {
	for i, b := range at.batches {
		for n := range b.events {
			e := &b.events[n]
			e.Seq = store.NextSeq(at.seqs[i], e.Received, b.Partition.Number)
			e.Facts.Seq, at.seqs[i] = e.Seq, e.Seq
		}
	}
}

// queueMove is the set of compare-and-set.
func (at *positions) queueMove(batch *pgx.Batch) {
	batch.Queue(`
		UPDATE positions SET
			next_offset = ($3::bigint[])[array_position($2, partition)],
			leader_epoch = ($4::integer[])[array_position($2, partition)],
			seq = ($5::bigint[])[array_position($2, partition)]
		WHERE topic_id = $1 AND partition = ANY ($2::integer[])`,
		at.batches[0].Partition.Topic, at.partitions(),
		store.Column(at.batches, func(b Batch) int64 { return b.To }),
		store.Column(at.batches, func(b Batch) int32 { return b.Epoch }), at.seqs)
}

// queueBatchNumbers groups events by series. The numbers in the result are filled in when the batch has been sent.
func queueBatchNumbers(batch *pgx.Batch, stored []*events.Event) (appended []store.Appended) {
	places := map[store.Series]int{}
	for _, e := range stored {
		series := store.Series{Tenant: e.Tenant, Partition: store.PartitionOf(e.Seq)}
		place, ok := places[series]
		if !ok {
			place = len(appended)
			places[series], appended = place, append(appended, store.Appended{Series: series})
		}
		appended[place].Records = append(appended[place].Records, e.Record)
	}
	batch.Queue(`
		INSERT INTO batch_numbers AS t SELECT *, 1 FROM unnest($1::text[], $2::integer[]) ORDER BY 1, 2
		ON CONFLICT (tenant, partition) DO UPDATE SET number = t.number + 1
		RETURNING tenant, partition, number`,
		store.Column(appended, func(a store.Appended) string { return a.Tenant }),
		store.Column(appended, func(a store.Appended) int32 { return a.Partition }),
	).Query(func(rows pgx.Rows) error {
		var series store.Series
		var number int64
		_, err := pgx.ForEachRow(rows, []any{&series.Tenant, &series.Partition, &number}, func() error {
			appended[places[series]].Number = number
			return nil
		})
		return err
	})
	return appended
}
