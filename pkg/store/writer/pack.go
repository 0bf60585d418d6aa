package writer

import (
	"cmp"
	"context"
	"sync"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// partEvents make a part that takes Postgres some ten milliseconds, so its round trip hardly counts.
const partEvents = 1000

// part is blocks, and rows that have all their pointers and their reading.
type part struct {
	blocks []*events.Packed
	rows   []*row
	events int
}

// packAndRead makes the blocks, and sums up each row once its events are in them. Compressing, reading and Postgres each take
// about as long, so it sends a large change in parts while it works on the rest. It returns the blocks that it has not sent.
func (c *change) packAndRead(ctx context.Context, fresh []*events.Event) (unsent []*events.Packed, err error) {
	var packing sync.WaitGroup
	defer packing.Wait()
	groups, packed := c.group(fresh), make(chan *events.Packed, len(fresh))
	packing.Go(func() { pack(groups, packed) })

	var sending errgroup.Group
	sending.SetLimit(1)
	defer func() { err = cmp.Or(sending.Wait(), err) }()

	next := &part{}
	for b := range packed {
		if next.events >= partEvents {
			sending.Go(c.sender(ctx, next))
			next = &part{}
		}
		if err := c.addToPart(next, b); err != nil {
			return nil, err
		}
	}
	for _, r := range c.rows {
		if len(r.added) == 0 && r.Reading.Status == "" { // it has none after noteAnew
			if err := c.readAndSettle(r); err != nil {
				return nil, err
			}
		}
	}
	return next.blocks, nil
}

func (c *change) addToPart(p *part, b *events.Packed) error {
	c.point(b)
	p.blocks, p.events = append(p.blocks, b), p.events+len(b.Events)
	for _, e := range b.Events {
		for _, r := range c.owners(e) {
			r.packed++
			if r.packed < len(r.added) {
				continue
			}
			if err := c.readAndSettle(r); err != nil {
				return err
			}
			if !r.mayBeMadeElsewhere() {
				p.rows = append(p.rows, r)
			}
		}
	}
	return nil
}

// mayBeMadeElsewhere reports whether a row is that of a new run whose sessions could fall to several writers.
// Such rows are saved last, together and in one order, or two writers could each wait for one that the other has made.
func (r *row) mayBeMadeElsewhere() bool {
	traceIsSession := r.SessionID == r.TraceID && r.added[0].Facts.Span
	return !r.Stored() && r.Is()&summaries.Run != 0 && !traceIsSession
}

// sender hands a part's rows over to the function that it returns, which saves them and the blocks.
func (c *change) sender(ctx context.Context, p *part) func() error {
	changed := c.takeChanged(p.rows)
	return func() (err error) {
		defer recoverInto(&err)
		batch := &pgx.Batch{}
		queueInserts(batch, p.blocks)
		if err := summaries.QueueSave(ctx, c.tx, batch, changed); err != nil {
			return err
		}
		return c.tx.Send(ctx, batch)
	}
}

// A session or a run straggles once it is spread over strayPointers blocks, and still comes in pieces of less than strayBytes.
const strayPointers, strayBytes = 8, 128 << 10

// group is events that may share a block.
type group struct {
	events.Project
	stray bool
}

// group keeps the events of stragglers apart. They go in loose blocks, so that compaction brings them together.
func (c *change) group(fresh []*events.Event) map[group][]*events.Event {
	straggles := map[*row]bool{}
	for _, r := range c.rows {
		if r.Spilled || r.Pointers.Len() >= strayPointers {
			bytes := 0
			for _, e := range r.added {
				bytes += len(e.JSON)
			}
			straggles[r] = bytes < strayBytes
		}
	}
	groups := map[group][]*events.Event{}
	for _, e := range fresh {
		g := group{events.Project{Tenant: e.Tenant, ID: e.Project}, len(straggles) > 0 && straggles[c.pairOf(e).rows[0]]}
		groups[g] = append(groups[g], e)
	}
	return groups
}

func pack(groups map[group][]*events.Event, packed chan<- *events.Packed) {
	defer close(packed)
	for g, some := range groups {
		for b := range events.Pack(some) {
			b.Loose = b.Loose || g.stray
			packed <- b
		}
	}
}
