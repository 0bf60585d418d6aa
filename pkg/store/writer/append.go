package writer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// Batch is consecutive records of one partition of the log.
type Batch struct {
	Partition record.Partition
	// From is the first offset and To the one after the last.
	From, To int64
	// Epoch is the leader epoch of the last record.
	Epoch    int32
	Records  []*record.Record
	Erasures []record.Erasure
	Scores   []*record.Score

	events []events.Event
}

// Prepare does the part of Append that needs no connection, for a caller that
// has time now. Records must not change afterwards.
func (b *Batch) Prepare() {
	if b.events != nil {
		return
	}
	reader := readers.Get().(*facts.Reader)
	defer readers.Put(reader)
	b.events = make([]events.Event, len(b.Records))
	for i, r := range b.Records {
		b.events[i] = events.NewEvent(r)
		b.events[i].Read(reader)
	}
}

// UnstorableError means that a record of the batch is refused for what it holds, so that trying again cannot help.
type UnstorableError struct{ error }

// Append stores scores, and the events that are neither stored nor erased, adds those to the summaries,
// the reports and the outbox, and moves each batch's position from From to To: all of it or none.
// It returns nil only once that is durable. An error other than *MovedError
// and *UnstorableError is passing, and the same call may be made again.
//
// The batches must be of different partitions of one topic. An error does not say which it is about.
func (w *Writer) Append(ctx context.Context, batches ...Batch) (appended []store.Appended, err error) {
	batches = slices.SortedFunc(slices.Values(batches), func(a, b Batch) int { return cmp.Compare(a.Partition.Number, b.Partition.Number) })
	for i := range batches {
		batches[i].Prepare()
	}
	c, err := w.transact(ctx, func(c *change) (err error) {
		appended, err = c.append(ctx, batches)
		return err
	})
	if err != nil {
		return nil, classify(err)
	}
	w.cache.keep(c.rows)
	return appended, nil
}

func classify(err error) error {
	if _, ok := errors.AsType[*panicError](err); ok {
		return &UnstorableError{err}
	}
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || pgErr.Code == pgerrcode.UniqueViolation {
		return err
	}
	// The same code also means a database that has run out of transaction ids, so only a value too large for an index counts.
	tooLarge := pgErr.Code == pgerrcode.ProgramLimitExceeded && (pgErr.ConstraintName != "" || pgErr.File == "indextuple.c")
	if tooLarge || pgerrcode.IsDataException(pgErr.Code) || pgerrcode.IsIntegrityConstraintViolation(pgErr.Code) {
		return &UnstorableError{fmt.Errorf("postgres refuses the record: %s (SQLSTATE %s)", pgErr.Message, pgErr.Code)}
	}
	return err
}

func (c *change) append(ctx context.Context, batches []Batch) ([]store.Appended, error) {
	at, arrived, err := c.begin(ctx, batches)
	if err != nil {
		return nil, err
	}
	last := &pgx.Batch{}
	if at.mayBeErased {
		arrived, err = c.withoutErased(ctx, last, arrived)
		if err != nil {
			return nil, err
		}
	}
	fresh, err := c.withoutDuplicates(ctx, arrived)
	if err != nil {
		return nil, err
	}
	if err := c.add(ctx, fresh); err != nil {
		return nil, err
	}
	blocks, err := c.packAndRead(ctx, fresh)
	if err != nil {
		return nil, err
	}
	queueInserts(last, blocks)
	if err := c.queueSave(ctx, last); err != nil {
		return nil, err
	}
	c.wanted.QueueEvents(last, fresh, func(e *events.Event) *summaries.Summary { return c.pairOf(e).rows[1].Summary })
	queueImported(last, batches)
	appended := queueBatchNumbers(last, fresh)
	queueScores(last, batches)
	at.queueMove(last)
	return appended, c.tx.Send(ctx, last)
}

// begin takes the locks in one round trip, and returns the events with their seqs.
func (c *change) begin(ctx context.Context, batches []Batch) (at *positions, arrived []*events.Event, err error) {
	var erasures []record.Erasure
	for _, b := range batches {
		erasures = append(erasures, b.Erasures...)
		for i := range b.events {
			c.include(&b.events[i])
			arrived = append(arrived, &b.events[i])
		}
	}
	first := &pgx.Batch{}
	at = queuePositions(first, batches)
	store.QueueErasures(first, erasures)
	c.queueLock(first)
	if err := c.tx.Send(ctx, first); err != nil {
		return nil, nil, err
	}
	at.mayBeErased = at.mayBeErased || len(erasures) > 0
	for _, r := range c.rows {
		r.memo = c.cache.take(r.Summary)
	}
	at.number()
	return at, arrived, nil
}

// withoutErased drops the events that arrived before an erasure of their session, workflow, user or tenant.
func (c *change) withoutErased(ctx context.Context, batch *pgx.Batch, arrived []*events.Event) ([]*events.Event, error) {
	users := map[*record.Record]string{}
	for _, e := range arrived {
		if about := e.Facts.About; about != nil && about.User != "" {
			users[e.Record] = about.User
		}
	}
	erased, err := store.FindErasedOfUsers(ctx, c.tx, records(arrived), users)
	store.QueueStaleKeys(batch, slices.Collect(maps.Keys(erased)))
	c.queueScoreLosses(batch, slices.DeleteFunc(slices.Clone(arrived), func(e *events.Event) bool { return !erased[e.Record] }))
	return slices.DeleteFunc(arrived, func(e *events.Event) bool { return erased[e.Record] }), err
}

func records(of []*events.Event) []*record.Record {
	return store.Column(of, func(e *events.Event) *record.Record { return e.Record })
}

// add gives the sessions and runs their new events.
func (c *change) add(ctx context.Context, fresh []*events.Event) error {
	for _, e := range fresh {
		c.pairOf(e).events++
		c.sums.CountEvent(e, 1)
	}
	c.pairs = slices.DeleteFunc(c.pairs, func(p *pair) bool { return p.events == 0 })
	unread, err := c.recall(ctx)
	if err != nil {
		return err
	}
	if err := c.shape(unread); err != nil {
		return err
	}
	for _, e := range fresh {
		for _, r := range c.owners(e) {
			r.added = append(r.added, e)
			r.hear(e)
			r.note(e)
			r.window = append(r.window, e.Facts)
		}
	}
	return nil
}
