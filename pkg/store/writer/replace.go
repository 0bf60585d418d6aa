package writer

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/outbox"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// Replacement swaps some blocks of one project for others.
type Replacement struct {
	Blocks []events.Info
	// Kept and Removed are all their events, as events.Store.Load returns them.
	Kept, Removed []*events.Event
	// Erasure, if set, is the one that the removed events are counted for.
	Erasure uuid.UUID
	// OnlyScores, unless nil, are the keys of those that may go with a run which loses all its events.
	OnlyScores []record.Key
}

// Replaced is what came of a Replacement.
type Replaced struct {
	store.Removed
	// Made are the ids of the new blocks.
	Made []int64
}

// rereadDelay lets a removal take all that it will from a session or a run before that is read again.
const rereadDelay = 10 * time.Second

// Replace returns events.ErrMoved if a block is gone already. A summary that loses only some of its events gets the
// right count and is marked stale: to read the rest here would keep a writer of new events waiting for its lock.
func (w *Writer) Replace(ctx context.Context, r Replacement) (done Replaced, err error) {
	made := slices.Collect(events.Pack(r.Kept))
	_, err = w.transact(ctx, func(c *change) (err error) {
		done.Removed, err = c.replace(ctx, r, made)
		return err
	})
	if err != nil {
		return Replaced{}, err
	}
	done.Made = store.Column(made, func(b *events.Packed) int64 { return b.ID })
	return done, nil
}

var errNoSummary = errors.New("a stored event has no summary; were rows deleted by hand?")

func (c *change) replace(ctx context.Context, r Replacement, made []*events.Packed) (removed store.Removed, err error) {
	for _, e := range r.Kept {
		c.include(e)
	}
	for _, e := range r.Removed {
		c.include(e).events--
	}
	old := events.IDs(r.Blocks)
	if err := c.events.Delete(ctx, c.tx, old); err != nil {
		return removed, err
	}
	first, last := &pgx.Batch{}, &pgx.Batch{}
	queueInserts(first, made)
	// A merge holds up the writers of new events while it has their rows, so it reads and writes the least that it can.
	onlyMerges := len(r.Removed) == 0
	if onlyMerges {
		summaries.QueueLockPointers(first, c.keys(), func(s *summaries.Summary) { c.addRow(&row{Summary: s}) })
	} else {
		c.queueLock(first)
	}
	if err := c.tx.Send(ctx, first); err != nil {
		return removed, err
	}
	if err := c.repoint(ctx, old, made); err != nil {
		return removed, err
	}
	if onlyMerges {
		summaries.QueueSavePointers(last, store.Column(c.rows, (*row).summary))
		return removed, c.tx.Send(ctx, last)
	}

	removed, err = c.subtract(ctx, r.Removed)
	if err != nil {
		return removed, err
	}
	outbox.QueueRemoval(last, r.Removed)
	store.QueueStaleKeys(last, records(r.Removed))
	store.QueueProgress(last, r.Erasure, removed)
	if err := c.queueSave(ctx, last); err != nil {
		return removed, err
	}
	c.queueScoreRemoval(last, r)
	return removed, c.tx.Send(ctx, last)
}

func (r *row) summary() *summaries.Summary { return r.Summary }

// repoint swaps the locked rows' pointers to old blocks for those to the ones that were made.
func (c *change) repoint(ctx context.Context, old []int64, made []*events.Packed) error {
	c.findRows()
	if slices.ContainsFunc(c.pairs, func(p *pair) bool { return p.rows[0] == nil || p.rows[1] == nil }) {
		return errNoSummary
	}
	if err := summaries.Unspill(ctx, c.tx, store.Column(c.rows, (*row).summary)); err != nil {
		return err
	}
	slices.Sort(old)
	for _, r := range c.rows {
		r.changed = true
		r.Pointers = r.Pointers.Filter(func(p summaries.Pointer) bool {
			_, gone := slices.BinarySearch(old, p.Block)
			return !gone
		})
	}
	for _, b := range made {
		c.point(b)
	}
	return nil
}

func (c *change) subtract(ctx context.Context, gone []*events.Event) (store.Removed, error) {
	removed := store.Removed{Events: int64(len(gone))}
	var emptied []*row
	shrunk := map[*row]bool{}
	for _, e := range gone {
		c.sums.CountEvent(e, -1)
		for _, r := range c.owners(e) {
			r.EventCount--
			shrunk[r] = true
		}
	}
	for r := range shrunk {
		r.Stale, r.RereadAt = true, c.now.Add(rereadDelay)
		r.restamp()
		if r.EventCount > 0 {
			continue
		}
		emptied = append(emptied, r)
		if r.Lists&summaries.Session != 0 {
			removed.Sessions++
		}
	}
	return removed, c.withdraw(ctx, emptied)
}
