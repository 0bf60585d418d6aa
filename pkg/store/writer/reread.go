package writer

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// RereadRows is how many summaries are worth offering to Reread at once.
const RereadRows = 500

// rereadEvents bounds those that are read while their rows are locked.
const rereadEvents = 5000

// Reread sums up the first few of some sessions and runs anew from their events, and returns how many it took, also with an error.
func (w *Writer) Reread(ctx context.Context, due []summaries.Summary) (taken int, err error) {
	if due[0].EventCount > summaries.MaxWhole {
		return 1, w.rereadLong(ctx, &due[0])
	}
	for count := int64(0); taken < len(due) && count < rereadEvents && due[taken].EventCount <= summaries.MaxWhole; taken++ {
		count += due[taken].EventCount
	}
	_, err = w.transact(ctx, func(c *change) error { return c.rereadShort(ctx, due[:taken]) })
	return taken, err
}

// lockOwn locks the rows that some summaries were read from.
func (c *change) lockOwn(ctx context.Context, of ...summaries.Summary) error {
	c.pairs = store.Column(of, func(s summaries.Summary) *pair {
		return &pair{pairID: pairID{tenant: s.Tenant}, Pair: summaries.Pair{Session: s.SessionKey, Trace: s.TraceKey}}
	})
	return c.lock(ctx)
}

func (c *change) rereadShort(ctx context.Context, due []summaries.Summary) error {
	if err := c.lockOwn(ctx, due...); err != nil {
		return err
	}
	c.rows = slices.DeleteFunc(c.rows, func(r *row) bool { return r.EventCount > summaries.MaxWhole })
	if err := c.withdraw(ctx, c.rows); err != nil {
		return err
	}
	for _, r := range c.rows {
		r.Stale = true
	}
	stored, err := c.gather(ctx, c.rows)
	if err != nil {
		return err
	}
	for i, r := range c.rows {
		r.noteAnew(stored[i])
		if err := c.readAndSettle(r); err != nil {
			return err
		}
	}
	return c.save(ctx, &pgx.Batch{})
}

// rereading sums up a long session or run in a row of its own, while the stored one goes on growing.
type rereading struct {
	*change
	fresh  *row
	reader facts.Reader
	last   *run.Run
	// blocks are those that it had at the start, and seqs the events that were read before the lock.
	blocks map[int64]bool
	seqs   []int64
}

// rereadLong holds the row's lock only to add what has arrived meanwhile. It returns events.ErrMoved if some were removed.
func (w *Writer) rereadLong(ctx context.Context, of *summaries.Summary) (err error) {
	defer recoverInto(&err)
	r := &rereading{change: w.newChange(), fresh: &row{Summary: of.Blank()}, blocks: map[int64]bool{}}
	if err := r.readStored(ctx, of); err != nil {
		return err
	}
	return r.commit(ctx, func(*change) error { return r.replaceRow(ctx, of) })
}

func (r *rereading) readStored(ctx context.Context, of *summaries.Summary) error {
	located, err := summaries.Locate(ctx, r.db, of.Own())
	if err != nil {
		return err
	}
	all := of.Blank()
	all.Pointers = located[0].Pointers
	for p := range all.Pointers.All {
		r.blocks[p.Block] = true
	}
	for e, err := range r.events.Timeline(ctx, all, nil) {
		if err != nil {
			return err
		}
		r.take(e)
		r.seqs = append(r.seqs, e.Seq)
		if len(r.fresh.added) == events.MaxRead {
			if err := r.readTaken(); err != nil {
				return err
			}
		}
	}
	slices.Sort(r.seqs)
	return r.readTaken()
}

func (r *rereading) take(stored *block.Event) {
	e := readStored(&r.reader, r.fresh.Tenant, stored)
	r.fresh.note(e)
	e.Record = nil
	r.fresh.added, r.fresh.window = append(r.fresh.added, e), append(r.fresh.window, e.Facts)
}

func (r *rereading) readTaken() (err error) {
	if len(r.fresh.added) > 0 {
		r.last, err = r.read(r.fresh)
	}
	r.fresh.added = nil
	return err
}

func (r *rereading) replaceRow(ctx context.Context, of *summaries.Summary) error {
	r.now = time.Now()
	if err := r.lockOwn(ctx, *of); err != nil || len(r.rows) == 0 {
		return err
	}
	stored := r.rows[0]
	located, err := r.locate(ctx, r.rows)
	if err != nil {
		return err
	}
	located[0].Pointers = located[0].Pointers.Filter(func(p summaries.Pointer) bool { return !r.blocks[p.Block] })
	if err := r.events.In(r.tx).Gather(ctx, located, func(_ int, _ events.Block, e *block.Event) {
		if _, known := slices.BinarySearch(r.seqs, e.Seq); !known {
			r.take(e)
		}
	}); err != nil {
		return err
	}
	if r.fresh.EventCount != stored.EventCount || stored.Is() != of.Is() {
		return events.ErrMoved
	}
	if err := errors.Join(r.readTaken(), r.withdraw(ctx, r.rows)); err != nil {
		return err
	}
	stored.Adopt(r.fresh.Summary)
	stored.changed = true
	r.settle(stored, r.last)
	return r.save(ctx, &pgx.Batch{})
}
