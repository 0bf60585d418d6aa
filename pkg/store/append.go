package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// Batch is a stretch of one partition of the log.
type Batch struct {
	Partition record.Partition
	// From is the first offset and To the one after the last.
	From, To int64
	// Epoch is the leader epoch of the last record.
	Epoch    int32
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
		b.rows = newEventRows(b.Records, b.Partition.Number)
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
type MovedError struct{ record.Position }

func (e *MovedError) Error() string {
	return fmt.Sprintf("the stored position is %d, of epoch %d", e.Offset, e.Epoch)
}

// UnstorableError means that Postgres refuses a record of the batch for what
// it holds, so that trying again cannot help.
type UnstorableError struct{ Code, Message string }

func (e *UnstorableError) Error() string {
	return fmt.Sprintf("postgres refuses the record: %s (SQLSTATE %s)", e.Message, e.Code)
}

// Append stores the events that are neither stored nor erased, adds them to the
// summaries and the outbox, and moves each batch's position from From to To: all of it or none.
// It returns nil only once that is durable. An error other than *MovedError
// and *UnstorableError is passing, and the same call may be made again.
//
// The batches must be of different partitions of one topic. An error does not say which it is about.
func (s *Store) Append(ctx context.Context, batches ...Batch) ([]Appended, error) {
	a := newAppending(batches)
	for {
		var appended []Appended
		err := pgx.BeginTxFunc(ctx, s.pool, beginAppend, func(tx pgx.Tx) (err error) {
			appended, err = a.run(ctx, tx)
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
			a.expectDuplicates = true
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

// appending is the batches of one call, taken together.
type appending struct {
	batches          []Batch // by partition
	rows             []*eventRow
	erasures         []record.Erasure
	expectDuplicates bool
}

func newAppending(batches []Batch) *appending {
	a := &appending{batches: slices.SortedFunc(slices.Values(batches), func(a, b Batch) int { return cmp.Compare(a.Partition.Number, b.Partition.Number) })}
	for _, b := range a.batches {
		b.Prepare()
		a.rows, a.erasures = append(a.rows, b.rows...), append(a.erasures, b.Erasures...)
		a.expectDuplicates = a.expectDuplicates || b.ExpectDuplicates || slices.ContainsFunc(b.Records, func(r *record.Record) bool { return r.Resent })
	}
	return a
}

// Every writer takes its locks in the same order, which rules out deadlock:
// the positions, then each table in the order below, and its rows by key.
func (a *appending) run(ctx context.Context, tx pgx.Tx) ([]Appended, error) {
	at, err := a.lockPositions(ctx, tx)
	if err != nil {
		return nil, err
	}
	rows, err := a.newRows(ctx, tx, at)
	if err != nil {
		return nil, err
	}
	at.number(rows)
	if err := copyEvents(ctx, tx, rows); err != nil {
		return nil, err
	}

	counts := countEvents(rows, 1)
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
	counts.queue(last)
	appended := queueBatchNumbers(last, rows)
	a.queuePositions(last, at)
	return appended, tx.SendBatch(ctx, last).Close()
}

// newRows records the erasures, and returns the rows that are to be stored.
func (a *appending) newRows(ctx context.Context, tx pgx.Tx, at *positions) (rows []*eventRow, err error) {
	if len(a.erasures) > 0 {
		if err := addErasures(ctx, tx, a.erasures); err != nil {
			return nil, err
		}
		at.mayBeErased, at.erasing = true, true
	}
	if rows = slices.Clone(a.rows); at.mayBeErased {
		if rows, err = withoutErased(ctx, tx, rows); err != nil {
			return nil, err
		}
	}
	if a.expectDuplicates && at.erasing {
		if err := checkCopies(ctx, tx, rows); err != nil {
			return nil, err
		}
	}
	if a.expectDuplicates {
		if rows, err = withoutStored(ctx, tx, rows); err != nil {
			return nil, err
		}
	}
	return withoutRepeats(rows), nil
}
