package writer

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/outbox"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// change is what one transaction does to the summaries, and to all that follows from them.
type change struct {
	*Writer
	tx  store.Tx
	now time.Time

	// pairs are those of included that still matter.
	included, pairs []*pair
	pairPlaces      map[pairID]int
	rows            []*row
	// rowsBy has a row under its session's key, its run's, or both.
	rowsBy map[record.Key]*row
	wanted outbox.Wanted

	sums    reports.Changes
	hours   map[record.Key]summaries.Hours
	members map[summaries.Pair]*summaries.Member
}

type pairID struct{ tenant, session, trace string }

// pair is a session and a run that some of the change's events are in.
type pair struct {
	pairID
	summaries.Pair
	// rows are the session's and the run's, which may be one. They are set by findRows.
	rows [2]*row
	// events is how many the pair gains, or if negative loses.
	events int64
}

// row is a summary that is locked or new.
type row struct {
	*summaries.Summary
	memo
	// counted, figures and was are as it was stored.
	counted summaries.Start
	figures summaries.Figures
	was     run.Outcome
	// added are the events that it has gained, and packed counts those that are in a block yet.
	added  []*events.Event
	packed int
	// The seqs of the events that named the parent and the role, or 0 if those were stored.
	parentSeq, roleSeq int64
	// heard says that something has arrived which breaks its silence, and heardNews that not all of it was imported.
	heard, heardNews, changed bool
}

func (w *Writer) newChange() *change {
	return &change{
		Writer: w, now: time.Now(), pairPlaces: map[pairID]int{}, rowsBy: map[record.Key]*row{},
		hours: map[record.Key]summaries.Hours{}, members: map[summaries.Pair]*summaries.Member{},
	}
}

func (c *change) commit(ctx context.Context, work func(*change) error) error {
	return c.db.Write(ctx, func(tx store.Tx) (err error) {
		defer recoverInto(&err)
		c.tx = tx
		return work(c)
	})
}

// include makes an event one of the change's, and returns its pair.
func (c *change) include(e *events.Event) *pair {
	id := pairID{e.Tenant, e.SessionID, e.TraceID}
	place, known := c.pairPlaces[id]
	if !known {
		place = len(c.included)
		p := &pair{pairID: id, Pair: summaries.Pair{Session: record.SessionKey(id.tenant, id.session), Trace: record.TraceKey(id.tenant, id.trace)}}
		c.pairPlaces[id], c.included, c.pairs = place, append(c.included, p), append(c.pairs, p)
	}
	e.Pair = place
	return c.included[place]
}

// pairOf takes an event that has been included.
func (c *change) pairOf(e *events.Event) *pair { return c.included[e.Pair] }

func (c *change) keys() []summaries.Pair {
	return store.Column(c.pairs, func(p *pair) summaries.Pair { return p.Pair })
}

// queueLock locks the rows of the pairs, and learns which webhooks their tenants have.
func (c *change) queueLock(batch *pgx.Batch) {
	tenants := store.Column(c.pairs, func(p *pair) string { return p.tenant })
	slices.Sort(tenants)
	c.wanted = outbox.QueueWanted(batch, slices.Compact(tenants))
	summaries.QueueLock(batch, c.keys(), func(s *summaries.Summary) {
		c.addRow(&row{Summary: s, counted: s.Start(), figures: s.Figures(), was: s.Reading.Outcome})
	})
}

func (c *change) lock(ctx context.Context) error {
	batch := &pgx.Batch{}
	c.queueLock(batch)
	return c.tx.Send(ctx, batch)
}

func (c *change) addRow(r *row) *row {
	c.rows = append(c.rows, r)
	if r.Is()&summaries.Session != 0 {
		c.rowsBy[r.SessionKey] = r
	}
	if r.Is()&summaries.Run != 0 {
		c.rowsBy[r.TraceKey] = r
	}
	return r
}

// findRows gives each pair its rows, and notes the change in membership where they are two.
func (c *change) findRows() {
	for _, p := range c.pairs {
		p.rows = [2]*row{c.rowsBy[p.Session], c.rowsBy[p.Trace]}
		if p.rows[0] != p.rows[1] {
			c.addMember(p.Pair, p.session, p.events)
		}
	}
}

// owners yields the one or two rows of an event.
func (c *change) owners(e *events.Event) []*row {
	rows := c.pairOf(e).rows[:]
	if rows[0] == rows[1] {
		return rows[:1]
	}
	return rows
}

func (c *change) addMember(p summaries.Pair, sessionID string, events int64) {
	if events == 0 {
		return
	}
	if c.members[p] == nil {
		c.members[p] = &summaries.Member{Pair: p, SessionID: sessionID}
	}
	c.members[p].Events += events
}

// point gives the rows of a block's events their pointers to it.
func (c *change) point(b *events.Packed) {
	for r, pointer := range events.Pointers(b, func(e *events.Event) [2]*row { return c.pairOf(e).rows }) {
		r.Pointers, r.changed = r.Pointers.Append(*pointer), true
	}
}

func queueInserts(batch *pgx.Batch, blocks []*events.Packed) {
	for _, b := range blocks {
		events.QueueInsert(batch, b)
	}
}

// takeChanged returns those of some rows that are to be saved, and moves the sums by their changes. They must change no more.
func (c *change) takeChanged(rows []*row) []*summaries.Summary {
	changed := make([]*summaries.Summary, 0, len(rows))
	for _, r := range rows {
		if !r.changed {
			continue
		}
		changed, r.changed = append(changed, r.Summary), false
		if start := r.Start(); start != r.counted {
			c.sums.CountStart(r.counted, -1)
			c.sums.CountStart(start, 1)
		}
		if figures := r.Figures(); !figures.Equal(&r.figures) {
			c.sums.CountRun(r.figures, -1)
			c.sums.CountRun(figures, 1)
		}
	}
	return changed
}

// queueSave writes the rows that have changed, and the sums.
func (c *change) queueSave(ctx context.Context, batch *pgx.Batch) error {
	if err := summaries.QueueSave(ctx, c.tx, batch, c.takeChanged(c.rows)); err != nil {
		return err
	}
	summaries.QueueMembers(batch, slices.Collect(maps.Values(c.members)))
	c.sums.Queue(batch)
	return summaries.QueueHours(ctx, c.tx, batch, c.hours)
}

func (c *change) save(ctx context.Context, batch *pgx.Batch) error {
	if err := c.queueSave(ctx, batch); err != nil {
		return err
	}
	return c.tx.Send(ctx, batch)
}

// restamp marks a row as one whose events, or whose reading of them, no writer remembers yet.
func (r *row) restamp() { r.Stamp, r.changed = rand.Int64(), true }

// locate returns all the pointers of some rows.
func (c *change) locate(ctx context.Context, rows []*row) ([]summaries.Located, error) {
	located := store.Column(rows, func(r *row) summaries.Located { return summaries.Located{Ref: r.Own(), Pointers: r.Pointers} })
	var spilled []int
	for i, r := range rows {
		if r.Spilled {
			spilled = append(spilled, i)
		}
	}
	if len(spilled) == 0 {
		return located, nil
	}
	whole, err := summaries.Locate(ctx, c.tx, store.Column(spilled, func(i int) summaries.Ref { return located[i].Ref })...)
	for n, i := range spilled {
		located[i] = whole[n]
	}
	return located, err
}
