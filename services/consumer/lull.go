package consumer

import (
	"sync"
	"time"
)

// lull is the silence after a burst of events. Upkeep that waits for more to gather is done then, while it is in nobody's way.
type lull struct {
	mu sync.Mutex
	// until is zero once events come again. It is soon, since those of other consumers may not have stopped.
	until time.Time
	// began is closed when the next lull begins. It is nil if nobody waits for that.
	began chan struct{}
}

func (l *lull) begin() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.until = time.Now().Add(upkeepPause)
	if l.began != nil {
		close(l.began)
		l.began = nil
	}
}

func (l *lull) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.until = time.Time{}
}

func (l *lull) isOn() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Now().Before(l.until)
}

// next is closed when the next lull begins.
func (l *lull) next() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.began == nil {
		l.began = make(chan struct{})
	}
	return l.began
}
