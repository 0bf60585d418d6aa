// Package groupcommit lets concurrent callers share one round trip.
//
// There is no timer: a lone caller goes at once, and those who come meanwhile go
// together in the next round. That round may start while the first runs, once it is as large,
// since a small round costs nearly as much as a full one.
package groupcommit

import "sync"

// Group gathers items into rounds.
type Group[T any] struct {
	flush func([]T)
	limit int

	mu   sync.Mutex
	next *round[T]
	// running counts the rounds under way, and busy their items.
	running, busy int
}

type round[T any] struct {
	items []T
	done  chan struct{}
}

// New returns a group that runs up to limit calls of flush at a time. flush
// hands results back through the items, and must bound its own time.
func New[T any](limit int, flush func([]T)) *Group[T] {
	return &Group[T]{flush: flush, limit: limit}
}

// Do returns once a call of flush, begun after Do was, has dealt with item.
func (g *Group[T]) Do(item T) {
	g.mu.Lock()
	if g.next == nil {
		g.next = &round[T]{done: make(chan struct{})}
	}
	r := g.next
	r.items = append(r.items, item)
	if ready := g.take(); ready != nil {
		go g.drain(ready)
	}
	g.mu.Unlock()
	<-r.done
}

func (g *Group[T]) drain(r *round[T]) {
	for r != nil {
		g.flush(r.items)
		close(r.done)
		g.mu.Lock()
		g.running, g.busy = g.running-1, g.busy-len(r.items)
		r = g.take()
		g.mu.Unlock()
	}
}

// take returns the next round if it may start. The caller holds the lock.
func (g *Group[T]) take() *round[T] {
	r := g.next
	if r == nil || g.running == g.limit || len(r.items) < g.busy {
		return nil
	}
	g.next, g.running, g.busy = nil, g.running+1, g.busy+len(r.items)
	return r
}
