package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/record"
)

// Batch is a stretch of one partition of the log.
type Batch struct {
	Partition record.Partition
	// From is the first offset and To the one after the last.
	From, To int64
	Records  []*record.Record
	Erasures []record.Erasure
	// ExpectDuplicates saves a wasted attempt when duplicates are likely. The
	// result is the same without it.
	ExpectDuplicates bool

	rows []*eventRow
}

// Prepare does the part of Append that needs no connection, for a caller that
// has time now. Records must not change afterwards.
func (b *Batch) Prepare() {
	if b.rows == nil {
		b.rows = newEventRows(b.Records)
	}
}

// Appended is what a batch added for one tenant.
type Appended struct {
	Series
	// Number counts the batches of the series, from 1.
	Number  int64
	Records []*record.Record
}

// MovedError means that the partition's position is not where the batch begins.
type MovedError struct{ Next int64 }

func (e *MovedError) Error() string { return fmt.Sprintf("the stored position is %d", e.Next) }

// UnstorableError means that Postgres refuses a record of the batch for what
// it holds, so that trying again cannot help.
type UnstorableError struct{ Code, Message string }

func (e *UnstorableError) Error() string {
	return fmt.Sprintf("postgres refuses the record: %s (SQLSTATE %s)", e.Message, e.Code)
}

// Append stores the events of a batch that are neither stored nor erased, adds
// them to the summaries and the outbox, and moves the position from From to To: all of it or none.
// It returns nil only once that is durable. An error other than *MovedError
// and *UnstorableError is passing, and the same call may be made again.
func (s *Store) Append(ctx context.Context, b Batch) ([]Appended, error) {
	b.Prepare()
	for _, r := range b.Records {
		b.ExpectDuplicates = b.ExpectDuplicates || r.Resent
	}
	for {
		var appended []Appended
		err := pgx.BeginTxFunc(ctx, s.pool, beginAppend, func(tx pgx.Tx) (err error) {
			appended, err = appendBatch(ctx, tx, b)
			return err
		})
		if condemned, ok := errors.AsType[*condemnedError](err); ok {
			if err := s.removeCopies(ctx, condemned); err != nil {
				return nil, err
			}
			continue
		}
		pgErr, _ := errors.AsType[*pgconn.PgError](err)
		switch {
		case err == nil:
			return appended, nil
		case pgErr == nil:
			return nil, err
		case pgErr.Code == pgerrcode.UniqueViolation && (pgErr.ConstraintName == "events_pkey" || pgErr.ConstraintName == "events_operation"):
			b.ExpectDuplicates = true
		case isUnstorable(pgErr):
			return nil, &UnstorableError{Code: pgErr.Code, Message: pgErr.Message}
		default:
			return nil, err
		}
	}
}

// Writers that waited without end on a frozen one could take all of PgBouncer's
// connections, and leave none for reads or for EndStuckWriters.
var beginAppend = pgx.TxOptions{BeginQuery: `BEGIN; SET LOCAL lock_timeout = '5s'`}

func isUnstorable(err *pgconn.PgError) bool {
	if err.Code == pgerrcode.ProgramLimitExceeded {
		// The same code also means a database that has run out of transaction
		// ids, so only a value too large for an index counts.
		return err.ConstraintName != "" || err.File == "indextuple.c"
	}
	return pgerrcode.IsDataException(err.Code) || pgerrcode.IsIntegrityConstraintViolation(err.Code)
}

// Every writer takes its locks in the same order, which rules out deadlock:
// the position, then each table in the order below, and its rows by key.
func appendBatch(ctx context.Context, tx pgx.Tx, b Batch) ([]Appended, error) {
	at, err := lockPosition(ctx, tx, b)
	if err != nil {
		return nil, err
	}
	rows, err := newRows(ctx, tx, b, at)
	if err != nil {
		return nil, err
	}
	seq := at.seq
	for _, row := range rows {
		seq = nextSeq(seq, row.Received, b.Partition.Number)
		row.seq = seq
	}
	if err := copyEvents(ctx, tx, rows); err != nil {
		return nil, err
	}

	counts := countEvents(rows)
	outbox := newOutbox(rows, at.wanted)
	summaries := &pgx.Batch{}
	outbox.queueBefore(summaries)
	known := sessionTable.queue(summaries, rows, counts)
	// Workflows come after sessions: only their rows are shared between partitions.
	workflowTable.queue(summaries, rows, counts)
	if err := tx.SendBatch(ctx, summaries).Close(); err != nil {
		return nil, err
	}

	last := &pgx.Batch{}
	queueMemberships(last, rows, known)
	outbox.queue(last)
	counts.queue(last, b.Partition.Number)
	appended := queueBatchNumbers(last, rows, b.Partition.Number)
	last.Queue(`UPDATE positions SET next_offset = $3, seq = $4 WHERE topic_id = $1 AND partition = $2`,
		b.Partition.Topic, b.Partition.Number, b.To, seq)
	return appended, tx.SendBatch(ctx, last).Close()
}

// newRows records the batch's erasures, and returns the rows that are to be stored.
func newRows(ctx context.Context, tx pgx.Tx, b Batch, at position) (rows []*eventRow, err error) {
	if len(b.Erasures) > 0 {
		if err := addErasures(ctx, tx, b.Erasures); err != nil {
			return nil, err
		}
		at.mayBeErased, at.erasing = true, true
	}
	if rows = slices.Clone(b.rows); at.mayBeErased {
		if rows, err = withoutErased(ctx, tx, rows); err != nil {
			return nil, err
		}
	}
	if b.ExpectDuplicates && at.erasing {
		if err := checkCopies(ctx, tx, rows); err != nil {
			return nil, err
		}
	}
	if b.ExpectDuplicates {
		if rows, err = withoutStored(ctx, tx, rows); err != nil {
			return nil, err
		}
	}
	return withoutRepeats(rows), nil
}

// position is what a batch learns as it takes its lock.
type position struct {
	seq int64 // the last one given out
	// mayBeErased says that an erasure is later than some record, and erasing that one is unfinished.
	mayBeErased, erasing bool
	// wanted is the result of wantedTypes.
	wanted [][]string
}

// lockPosition is the compare of compare-and-set.
func lockPosition(ctx context.Context, tx pgx.Tx, b Batch) (at position, err error) {
	var next int64
	err = tx.QueryRow(ctx, `
		SELECT next_offset, seq, set_config('application_name', '`+writerName+`', true), `+erasuresInForce+`, `+wantedTypes+`
		FROM positions WHERE topic_id = $1 AND partition = $2 FOR UPDATE`,
		b.Partition.Topic, b.Partition.Number, firstArrival(b.Records), tenantsOf(b.Records),
	).Scan(&next, &at.seq, nil, &at.mayBeErased, &at.erasing, &at.wanted)
	switch {
	case errors.Is(err, pgx.ErrNoRows): // restored to before the partition was known
		return at, &MovedError{Next: -1}
	case err == nil && next != b.From:
		return at, &MovedError{Next: next}
	}
	return at, err
}

// nextSeq numbers events by arrival. A seq is the microsecond of arrival,
// raised if need be to pass the partition's last, with the partition in the
// low bits. So it follows the log within a partition, follows the clock
// between partitions, and is unique without a shared counter.
func nextSeq(last int64, received time.Time, partition int32) int64 {
	return max(last/config.MaxPartitions+1, received.UnixMicro())*config.MaxPartitions + int64(partition)
}

// queueBatchNumbers groups the rows by tenant. The numbers in the result are
// filled in when the batch has been sent.
func queueBatchNumbers(batch *pgx.Batch, rows []*eventRow, partition int32) []Appended {
	var appended []Appended
	var tenants []string
	places := map[string]int{}
	for _, row := range rows {
		place, ok := places[row.Tenant]
		if !ok {
			place = len(appended)
			places[row.Tenant] = place
			tenants = append(tenants, row.Tenant)
			appended = append(appended, Appended{Series: Series{Tenant: row.Tenant, Partition: partition}})
		}
		appended[place].Records = append(appended[place].Records, row.Record)
	}
	batch.Queue(`
		INSERT INTO batch_numbers AS t SELECT tenant, $2, 1 FROM unnest($1::text[]) tenant ORDER BY 1
		ON CONFLICT (tenant, partition) DO UPDATE SET number = t.number + 1
		RETURNING tenant, number`, tenants, partition,
	).Query(func(result pgx.Rows) error {
		var tenant string
		var number int64
		_, err := pgx.ForEachRow(result, []any{&tenant, &number}, func() error {
			appended[places[tenant]].Number = number
			return nil
		})
		return err
	})
	return appended
}

// writerName marks a connection for as long as it is inside Append or a step of a Removal.
const writerName = "aep-append"

// EndStuckWriters ends transactions of writers whose process has sent nothing
// for longer than patience, and returns how many. A frozen process would
// otherwise hold its locks for ever: no timeout of Postgres's own interrupts a
// COPY that is waiting for data.
func (s *Store) EndStuckWriters(ctx context.Context, patience time.Duration) (int, error) {
	var ended int
	err := s.pool.QueryRow(ctx, `
		SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
		WHERE datname = current_database() AND usename = current_user AND application_name = $1
		  AND wait_event = 'ClientRead' AND state_change < now() - $2::interval`,
		writerName, patience).Scan(&ended)
	return ended, err
}
