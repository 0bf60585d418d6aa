package httpapi

import (
	"container/list"
	"net/http"
	"sync"
	"time"
)

const (
	// stallTimeout is how long a client may make no progress while others need its share's bytes.
	stallTimeout = 5 * time.Second
	// Shares of up to smallShare may use room that larger ones must leave free.
	smallShare = 64 << 10
)

// Budget bounds the bytes of requests in progress, and so a pod's memory.
//
// A large share must leave an eighth of it free, and as much as its tenant's
// other shares hold. So one tenant gets about half, and the next one finds room.
// A small share must leave only an eighth of what its tenant's others hold.
type Budget struct {
	limit int64

	mu       sync.Mutex
	used     int64
	byTenant map[string]int64
	// awaiting holds the shares that wait for their clients, longest first.
	awaiting list.List
	// queue holds the requests that wait for room, oldest first.
	queue list.List
}

// NewBudget returns a budget of so many bytes.
func NewBudget(bytes int) *Budget { return &Budget{limit: int64(bytes), byTenant: map[string]int64{}} }

// Used returns the bytes that requests hold.
func (b *Budget) Used() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}

// Open returns an empty share that counts against no tenant. The caller must release it.
func (b *Budget) Open() *Share { return &Share{budget: b} }

// Share is one request's part of a budget. The budget's lock guards it.
type Share struct {
	budget *Budget
	tenant string
	bytes  int64
	// admitted is set by Admit. Work that has begun may use the room that others must leave free.
	admitted bool

	// These are set while it waits for its client. setDeadline is that of the client's connection.
	place       *list.Element
	since       time.Time
	setDeadline func(time.Time) error
	dropped     bool
}

func overBudget() error {
	return Unavailable("The server has too many bytes in flight. Send the request again.", nil)
}

// Take adds bytes to the share, and returns a 503 if they do not fit. It never
// waits, since shares that waited while holding bytes could block each other.
func (s *Share) Take(bytes int) error {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	s.add(int64(bytes))
	if fits := s.makeRoom(0); !fits {
		return overBudget()
	}
	return nil
}

// takeIfFree adds bytes to the share only if they fit with no client dropped.
func (s *Share) takeIfFree(bytes int) bool {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	fits := s.fits(int64(bytes))
	if fits {
		s.add(int64(bytes))
	}
	return fits
}

// Give returns bytes that the request no longer holds.
func (s *Share) Give(bytes int) {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	s.add(-int64(bytes))
	s.budget.advance()
}

// Release returns all that is left.
func (s *Share) Release() {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	s.add(-s.bytes)
	s.budget.advance()
}

func (s *Share) add(bytes int64) {
	if s.dropped || bytes == 0 {
		return
	}
	b := s.budget
	s.bytes += bytes
	b.used += bytes
	b.byTenant[s.tenant] += bytes
	if b.byTenant[s.tenant] == 0 {
		delete(b.byTenant, s.tenant)
	}
}

func (s *Share) fits(more int64) bool {
	b := s.budget
	var siblings, leftFree int64
	if s.tenant != "" {
		siblings = b.byTenant[s.tenant] - s.bytes
	}
	switch {
	case b.used == s.bytes:
		return true // A request that is alone always fits, or it could never be served.
	case s.admitted:
	case s.bytes+more > smallShare:
		leftFree = max(siblings, b.limit/8)
	default:
		leftFree = siblings / 8
	}
	return b.used+more+leftFree <= b.limit
}

// makeRoom drops the clients that have stalled, until the share fits with more bytes.
func (s *Share) makeRoom(more int64) bool {
	for !s.dropped && !s.fits(more) {
		first := s.budget.awaiting.Front()
		if first == nil {
			return false
		}
		stalled, _ := first.Value.(*Share)
		if time.Since(stalled.since) < stallTimeout {
			return false
		}
		s.budget.awaiting.Remove(first)
		stalled.add(-stalled.bytes)
		stalled.dropped = true
		_ = stalled.setDeadline(stalled.since) // fails only if the client has left
	}
	return !s.dropped
}

// Send runs write, which writes to w. If the client is slow to take it while
// others need the share's bytes, the write fails and Send reports false.
func (s *Share) Send(w http.ResponseWriter, write func()) (kept bool) {
	s.await(http.NewResponseController(w).SetWriteDeadline)
	defer func() { kept = s.resume() }()
	write()
	return
}

// await starts a wait for the client, or starts it anew. makeRoom may end the wait, by giving
// setDeadline a time in the past. await reports false if the client has been dropped.
func (s *Share) await(setDeadline func(time.Time) error) bool {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	s.since, s.setDeadline = time.Now(), setDeadline
	if s.place == nil {
		s.place = b.awaiting.PushBack(s)
	} else {
		b.awaiting.MoveToBack(s.place)
	}
	return !s.dropped
}

// resume ends the wait for the client, and reports false if it was dropped.
func (s *Share) resume() bool {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	s.budget.awaiting.Remove(s.place)
	s.place = nil
	return !s.dropped
}
