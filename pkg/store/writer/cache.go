package writer

import (
	"bytes"
	"slices"
	"sync"
	"unsafe"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// memo is what a writer knows of the events of a session or a run. Whatever it lacks is read from the blocks.
type memo struct {
	// window is all the events, or for a long one its excerpt.
	window []*facts.Event
	// before is the reading of a long one's stored excerpt.
	before *reading
	// hashes are those of a session's events.
	hashes *hashSet
	// earlier stands in for window where another writer has added to the row since.
	earlier prefix
}

// prefix is the events that the first pointers of a row lead to. No block ever changes, so it holds for as long as the row has those.
type prefix struct {
	pointers summaries.Pointers
	events   []*facts.Event
}

type cached struct {
	memo
	stamp int64
	bytes int
}

// cache holds memos between transactions. Each has the stamp of its row, so none is taken
// for current after a change by another writer, a failed commit or a restore of Postgres.
type cache struct {
	mu sync.Mutex
	// Once young is full it takes the place of old.
	young, old map[record.Key]cached
	youngBytes int
}

const (
	generationBytes = 32 << 20
	factsBytes      = int(unsafe.Sizeof(facts.Event{}))
	// A row that has no more than fewEvents is soon read again.
	fewEvents = 64
)

// take removes a row's memo, which the caller may then change.
func (c *cache) take(s *summaries.Summary) memo {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, isYoung := c.young[s.Key()]
	if isYoung {
		c.youngBytes -= entry.bytes
		delete(c.young, s.Key())
	} else {
		entry = c.old[s.Key()]
	}
	delete(c.old, s.Key())
	switch {
	case entry.stamp == s.Stamp:
		return entry.memo
	case isPlain(s) && bytes.HasPrefix(s.Pointers, entry.earlier.pointers):
		return memo{earlier: entry.earlier}
	}
	return memo{}
}

// isPlain reports whether a row has all its pointers, and a reading of all its events.
func isPlain(s *summaries.Summary) bool {
	return !s.Spilled && !s.Long() && !s.Stale
}

// keep takes the rows of a transaction that has committed.
func (c *cache) keep(rows []*row) {
	rows = slices.DeleteFunc(rows, func(r *row) bool { return r.isOver() && r.EventCount <= fewEvents })
	// A session and its run share their facts, so all are made final before any is offered.
	entries := store.Column(rows, (*row).detach)
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, entry := range entries {
		if c.young == nil || c.youngBytes >= generationBytes {
			c.old, c.young, c.youngBytes = c.young, map[record.Key]cached{}, 0
		}
		c.young[rows[i].Key()] = entry
		c.youngBytes += entry.bytes
	}
}

// isOver reports whether a row is unlikely to be added to. A native session that has gone on for a while often takes another task.
func (r *row) isOver() bool {
	return r.Reading.Status != run.Running && (!r.Stored() || len(r.window) == 0 || r.window[0].Span)
}

// detach makes the memo whole, and independent of the log's buffers.
func (r *row) detach() cached {
	const overhead = 200
	r.earlier = prefix{}
	if r.window != nil && isPlain(r.Summary) {
		r.earlier = prefix{r.Pointers, r.window}
	}
	size := overhead + len(r.Pointers)
	for _, e := range r.window {
		e.Detach()
		size += factsBytes + e.TextBytes()
	}
	if r.hashes != nil {
		for _, e := range r.added {
			for key := range e.EachKey {
				r.hashes.add(events.HashOf(key))
			}
		}
		size += r.hashes.bytes()
	}
	return cached{r.memo, r.Stamp, size}
}
