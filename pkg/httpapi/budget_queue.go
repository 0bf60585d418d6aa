package httpapi

import (
	"math"
	"time"
)

// waiter is a request that waits for room.
type waiter struct {
	share *Share
	bytes int64
	// answer gets nil once the share has the bytes.
	answer chan error
}

// Admit returns a tenant's share with so many bytes, which the caller must
// release. It waits up to wait for them, and then returns a 503.
func (b *Budget) Admit(tenant string, bytes int, wait time.Duration) (*Share, error) {
	w := &waiter{share: &Share{budget: b, tenant: tenant}, bytes: int64(bytes)}
	b.mu.Lock()
	fits := w.share.makeRoom(w.bytes)
	if fits && (b.queue.Len() == 0 || w.bytes <= smallShare) {
		w.admit()
		b.mu.Unlock()
		return w.share, nil
	}
	w.answer = make(chan error, 1)
	place := b.queue.PushBack(w)
	b.advance()
	b.mu.Unlock()

	timeout := time.AfterFunc(wait, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		w.share.makeRoom(w.bytes)
		b.advance()
		if !w.share.admitted && len(w.answer) == 0 {
			b.queue.Remove(place)
			w.answer <- overBudget()
			b.advance()
		}
	})
	defer timeout.Stop()
	if err := <-w.answer; err != nil {
		return nil, err
	}
	return w.share, nil
}

// RefuseWaiting makes every Admit that is waiting return err.
func (b *Budget) RefuseWaiting(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.queue.Len() > 0 {
		w, _ := b.queue.Remove(b.queue.Front()).(*waiter)
		w.answer <- err
	}
}

func (w *waiter) admit() {
	w.share.add(w.bytes)
	w.share.admitted = true
}

// advance admits the waiting requests that fit. A large one does not pass one of
// its own tenant, or of a tenant that holds less: those might never find room.
func (b *Budget) advance() {
	if b.queue.Len() == 0 {
		return
	}
	passed, leastHeld := map[string]bool{}, int64(math.MaxInt64)
	for place := b.queue.Front(); place != nil; {
		next := place.Next()
		w, _ := place.Value.(*waiter)
		tenant := w.share.tenant
		mayPass := w.bytes <= smallShare || !passed[tenant] && b.byTenant[tenant] <= leastHeld
		if mayPass && w.share.fits(w.bytes) {
			b.queue.Remove(place)
			w.admit()
			w.answer <- nil
		} else {
			passed[tenant], leastHeld = true, min(leastHeld, b.byTenant[tenant])
		}
		place = next
	}
}
