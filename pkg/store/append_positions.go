package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// positions is what an Append learns as it takes its first locks.
type positions struct {
	// seqs has the last one given out in each partition.
	seqs map[int32]int64
	// mayBeErased says that an erasure is later than some record, and erasing that one is unfinished.
	mayBeErased, erasing bool
	// wanted is the result of wantedTypes.
	wanted [][]string
}

func partitionOf(b Batch) int32 { return b.Partition.Number }

// lockPositions is the compare of compare-and-set.
func (a *appending) lockPositions(ctx context.Context, tx pgx.Tx) (*positions, error) {
	at := &positions{seqs: map[int32]int64{}}
	var offsets, seqs []int64
	var epochs []int32
	err := tx.QueryRow(ctx, `
		SELECT array_agg(next_offset ORDER BY partition), array_agg(leader_epoch ORDER BY partition), array_agg(seq ORDER BY partition),
			set_config('application_name', '`+writerName+`', true), `+erasuresInForce+`, `+wantedTypes+`
		FROM (SELECT * FROM positions WHERE topic_id = $1 AND partition = ANY($2) ORDER BY partition FOR UPDATE) p`,
		a.batches[0].Partition.Topic, Column(a.batches, partitionOf), firstArrival(a.rows), tenantsOf(a.rows),
	).Scan(&offsets, &epochs, &seqs, nil, &at.mayBeErased, &at.erasing, &at.wanted)
	if err != nil {
		return nil, err
	}
	if len(offsets) < len(a.batches) { // restored to before a partition was known
		return nil, &MovedError{record.Position{Offset: -1, Epoch: record.NoEpoch}}
	}
	for i, b := range a.batches {
		stored := record.Position{Offset: offsets[i], Epoch: epochs[i]}
		if stored.Offset != b.From || (record.Position{Offset: b.To, Epoch: b.Epoch}).Predates(stored) {
			return nil, &MovedError{stored}
		}
		at.seqs[b.Partition.Number] = seqs[i]
	}
	return at, nil
}

// number gives each row its seq.
func (at *positions) number(rows []*eventRow) {
	for _, row := range rows {
		row.seq = nextSeq(at.seqs[row.partition], row.Received, row.partition)
		at.seqs[row.partition] = row.seq
	}
}

// nextSeq numbers events by arrival. A seq is the microsecond of arrival,
// raised if need be to pass the partition's last, with the partition in the
// low bits. So it follows the log within a partition, follows the clock
// between partitions, and is unique without a shared counter.
func nextSeq(last int64, received time.Time, partition int32) int64 {
	return max(last/config.MaxPartitions+1, received.UnixMicro())*config.MaxPartitions + int64(partition)
}

// queuePositions is the set of compare-and-set.
func (a *appending) queuePositions(batch *pgx.Batch, at *positions) {
	batch.Queue(`
		UPDATE positions SET
			next_offset = ($3::bigint[])[array_position($2, partition)],
			leader_epoch = ($4::integer[])[array_position($2, partition)],
			seq = ($5::bigint[])[array_position($2, partition)]
		WHERE topic_id = $1 AND partition = ANY($2::integer[])`,
		a.batches[0].Partition.Topic, Column(a.batches, partitionOf),
		Column(a.batches, func(b Batch) int64 { return b.To }),
		Column(a.batches, func(b Batch) int32 { return b.Epoch }),
		Column(a.batches, func(b Batch) int64 { return at.seqs[b.Partition.Number] }))
}

// queueBatchNumbers groups the rows by series. The numbers in the result are
// filled in when the batch has been sent.
func queueBatchNumbers(batch *pgx.Batch, rows []*eventRow) []Appended {
	var appended []Appended
	places := map[Series]int{}
	for _, row := range rows {
		series := Series{Tenant: row.Tenant, Partition: row.partition}
		place, ok := places[series]
		if !ok {
			place = len(appended)
			places[series], appended = place, append(appended, Appended{Series: series})
		}
		appended[place].Records = append(appended[place].Records, row.Record)
	}
	batch.Queue(`
		INSERT INTO batch_numbers AS t SELECT *, 1 FROM unnest($1::text[], $2::integer[]) ORDER BY 1, 2
		ON CONFLICT (tenant, partition) DO UPDATE SET number = t.number + 1
		RETURNING tenant, partition, number`,
		Column(appended, func(a Appended) string { return a.Tenant }), Column(appended, func(a Appended) int32 { return a.Partition }),
	).Query(func(result pgx.Rows) error {
		var series Series
		var number int64
		_, err := pgx.ForEachRow(result, []any{&series.Tenant, &series.Partition, &number}, func() error {
			appended[places[series]].Number = number
			return nil
		})
		return err
	})
	return appended
}
