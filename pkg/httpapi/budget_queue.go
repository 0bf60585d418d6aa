package httpapi

import (
	"math"
	"time"
)

// turn is a request that waits for room.
type turn struct {
	share *Share
	bytes int64
	// answer gets nil once the share has the bytes.
	answer chan error
}

// Admit returns a tenant's share with so many bytes, which the caller must
// release. It waits up to wait for them, and then returns a 503.
func (b *Budget) Admit(tenant string, bytes int, wait time.Duration) (*Share, error) {
	t := &turn{share: &Share{budget: b, tenant: tenant}, bytes: int64(bytes)}
	b.mu.Lock()
	if t.share.makeRoom(t.bytes) && (b.queue.Len() == 0 || t.bytes <= smallShare) {
		t.admit()
		b.mu.Unlock()
		return t.share, nil
	}
	t.answer = make(chan error, 1)
	place := b.queue.PushBack(t)
	b.advance()
	b.mu.Unlock()

	timeout := time.AfterFunc(wait, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		t.share.makeRoom(t.bytes)
		b.advance()
		if !t.share.admitted && len(t.answer) == 0 {
			b.queue.Remove(place)
			t.answer <- overBudget()
			b.advance()
		}
	})
	defer timeout.Stop()
	if err := <-t.answer; err != nil {
		return nil, err
	}
	return t.share, nil
}

// RefuseWaiting makes every Admit that is waiting return err.
func (b *Budget) RefuseWaiting(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.queue.Len() > 0 {
		t, _ := b.queue.Remove(b.queue.Front()).(*turn)
		t.answer <- err
	}
}

func (t *turn) admit() {
	t.share.add(t.bytes)
	t.share.admitted = true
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
		t, _ := place.Value.(*turn)
		tenant := t.share.tenant
		mayPass := t.bytes <= smallShare || !passed[tenant] && b.byTenant[tenant] <= leastHeld
		if mayPass && t.share.fits(t.bytes) {
			b.queue.Remove(place)
			t.admit()
			t.answer <- nil
		} else {
			passed[tenant], leastHeld = true, min(leastHeld, b.byTenant[tenant])
		}
		place = next
	}
}
