package importer

import (
	"context"
	"sync"
)

// A batch is full at either bound. Both are far below the server's limits, so that all lanes fit in its budget.
const batchRecords, batchBytes = 1000, 512 << 10

type batch[Tag any] struct {
	// text is the items, one after another.
	text  []byte
	items [][]byte
	tags  []Tag
	// records counts each span of an item.
	records int
}

// lane gathers a batch while the last is in flight. So a fast feed makes full
// batches, and a slow one's events are sent without delay.
type lane[Tag any] struct {
	mostRecords int

	mu      sync.Mutex
	changed sync.Cond
	waiting batch[Tag]
	closed  bool
}

func newLane[Tag any](mostRecords int) *lane[Tag] {
	l := &lane[Tag]{mostRecords: mostRecords}
	l.changed.L = &l.mu
	return l
}

func (l *lane[Tag]) add(item []byte, records int, tag Tag) {
	l.mu.Lock()
	defer l.mu.Unlock()
	b := &l.waiting
	for !l.closed && (b.records >= l.mostRecords || len(b.text) >= batchBytes) {
		l.changed.Wait()
	}
	b.text = append(b.text, item...)
	b.items, b.tags, b.records = append(b.items, b.text[len(b.text)-len(item):]), append(b.tags, tag), b.records+records
	l.changed.Broadcast()
}

func (l *lane[Tag]) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.changed.Broadcast()
}

// swap trades a sent batch for the waiting one, which is empty only after close.
func (l *lane[Tag]) swap(sent batch[Tag]) batch[Tag] {
	// The room that one very large span took is not kept.
	if cap(sent.text) > 4*batchBytes {
		sent = batch[Tag]{}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for !l.closed && len(l.waiting.items) == 0 {
		l.changed.Wait()
	}
	next := l.waiting
	l.waiting = batch[Tag]{text: sent.text[:0], items: sent.items[:0], tags: sent.tags[:0]}
	l.changed.Broadcast()
	return next
}

// drain sends batches until the lane is closed. Several goroutines may call it, if order does not matter.
func (l *lane[Tag]) drain(ctx context.Context, send func(context.Context, batch[Tag]) error) error {
	for b := l.swap(batch[Tag]{}); len(b.items) > 0; b = l.swap(b) {
		if err := send(ctx, b); err != nil {
			return err
		}
	}
	return nil
}
