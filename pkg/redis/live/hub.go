package live

import (
	"context"
	"errors"
	"sync"

	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// ErrTooMany means that the pod, or the tenant on it, has all the subscriptions it may.
var ErrTooMany = errors.New("too many open streams")

// Hub holds a pod's subscriptions. Those of one tenant share a feed.
type Hub struct {
	redis                 *redis.Conn
	store                 *store.Store
	limit, limitPerTenant int

	mu    sync.Mutex
	feeds map[string]*feed
	count int
}

// NewHub returns a hub that takes limit subscriptions in all, and limitPerTenant for one tenant.
func NewHub(conn *redis.Conn, st *store.Store, limit, limitPerTenant int) *Hub {
	return &Hub{redis: conn, store: st, limit: limit, limitPerTenant: limitPerTenant, feeds: map[string]*feed{}}
}

// Subscribe follows a tenant, or record.AllTenants. Every batch that is stored
// after it returns reaches the subscription, or a gap does.
func (h *Hub) Subscribe(ctx context.Context, tenant string) (*Subscription, error) {
	s := &Subscription{ready: make(chan struct{}, 1)}
	f, err := h.attach(tenant, s)
	if err != nil {
		return nil, err
	}
	s.detach = func() { h.detach(f, s) }
	select {
	case <-f.started:
		err = f.startErr
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Count returns the number of open subscriptions.
func (h *Hub) Count() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.count
}

func (h *Hub) attach(tenant string, s *Subscription) (*feed, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f := h.feeds[tenant]
	if h.count >= h.limit || f != nil && f.users >= h.limitPerTenant {
		return nil, ErrTooMany
	}
	if f == nil {
		f = startFeed(h, tenant)
		h.feeds[tenant] = f
	}
	h.count++
	f.users++
	f.add(s)
	return f, nil
}

func (h *Hub) detach(f *feed, s *Subscription) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f.remove(s)
	h.count--
	f.users--
	if f.users == 0 {
		f.stop()
		h.retireLocked(f)
	}
}

// retire makes the next subscriber start a feed of its own.
func (h *Hub) retire(f *feed) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.retireLocked(f)
}

func (h *Hub) retireLocked(f *feed) {
	if h.feeds[f.tenant] == f {
		delete(h.feeds, f.tenant)
	}
}
