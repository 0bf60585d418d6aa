package httpapi

import (
	"container/list"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// patience is how long a client may keep a share waiting while others need its bytes.
	patience = 5 * time.Second
	// The last eighth of a budget is for shares of up to smallShare, so that large requests cannot shut small ones out.
	smallShare = 64 << 10
)

// Budget bounds the bytes of requests in progress, and so a pod's memory.
type Budget struct {
	limit int64
	used  atomic.Int64

	mu sync.Mutex
	// waiting holds the shares that wait for their clients, longest first.
	waiting list.List
}

// NewBudget returns a budget of so many bytes.
func NewBudget(bytes int) *Budget { return &Budget{limit: int64(bytes)} }

// Used returns the bytes that requests hold.
func (b *Budget) Used() int64 { return b.used.Load() }

// Open returns an empty share. The caller must release it.
func (b *Budget) Open() *Share { return &Share{budget: b} }

// Share is one request's part of a budget.
type Share struct {
	budget *Budget
	bytes  atomic.Int64

	// These are set while it waits for its client, under the budget's lock.
	since   time.Time
	cut     func(time.Time) error
	dropped bool
}

// Take adds bytes to the share. It refuses with a 503 instead of waiting: a
// queue here would be the backlog that belongs with the client.
func (s *Share) Take(bytes int) error {
	s.add(int64(bytes))
	if s.fits() || s.budget.makeRoomFor(s) {
		return nil
	}
	return Unavailable("The server has too many bytes in flight. Send the request again.", nil)
}

// Give returns bytes that the request no longer holds.
func (s *Share) Give(bytes int) { s.add(-int64(bytes)) }

// Release returns all that is left.
func (s *Share) Release() { s.budget.used.Add(-s.bytes.Swap(0)) }

func (s *Share) add(bytes int64) {
	s.bytes.Add(bytes)
	s.budget.used.Add(bytes)
}

func (s *Share) fits() bool {
	own, used, limit := s.bytes.Load(), s.budget.used.Load(), s.budget.limit
	if own > smallShare {
		limit -= limit / 8
	}
	// A request that is alone always fits, or it could never be served.
	return used <= limit || used <= own
}

// makeRoomFor drops the clients that have been waited for too long, until s fits.
func (b *Budget) makeRoomFor(s *Share) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for !s.dropped && !s.fits() {
		first := b.waiting.Front()
		if first == nil {
			return false
		}
		slow, _ := first.Value.(*Share)
		if time.Since(slow.since) < patience {
			return false
		}
		b.waiting.Remove(first)
		slow.dropped = true
		_ = slow.cut(slow.since) // fails only if the client has left
		slow.Release()
	}
	return !s.dropped
}

// Send runs write, which writes to w. If the client is slow to take it while
// others need the share's bytes, the write fails and Send reports false.
func (s *Share) Send(w http.ResponseWriter, write func()) bool {
	return s.await(http.NewResponseController(w).SetWriteDeadline, write)
}

// await runs wait, which ends at the deadline given to cut. It reports false if the client was dropped.
func (s *Share) await(cut func(time.Time) error, wait func()) (kept bool) {
	b := s.budget
	b.mu.Lock()
	s.since, s.cut = time.Now(), cut
	place := b.waiting.PushBack(s)
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.waiting.Remove(place)
		kept = !s.dropped
	}()
	wait()
	return
}
