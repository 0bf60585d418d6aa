package reports

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

const (
	// inlineSubagents is the most sessions with a parent that a request walks itself.
	inlineSubagents = 1000
	// firstDepthWait is how long a request waits for a large tenant's first figure.
	firstDepthWait = 2 * time.Second
	// restFactor keeps the walks of a busy tenant to a tenth of one connection's time.
	restFactor = 9
)

// depths knows each tenant's max_tree_depth. Trees change only when a session
// appears or gains a parent, and both move a total. A large tenant's figure is
// refreshed in the background, and so can lag.
type depths struct {
	store *store.Store
	log   *slog.Logger

	mu      sync.Mutex
	tenants map[string]*depth
}

type depth struct {
	value int // 0 until it is known
	of    sessionTotals
	// walking is set during a walk in the background, and closed after it.
	walking   chan struct{}
	restUntil time.Time
}

type sessionTotals struct{ all, subagents int64 }

// get reports unknown, with the least that the depth can be, while the first
// walk of a large tenant is under way.
func (d *depths) get(ctx context.Context, tenant string, totals store.Totals) (value int, unknown bool, err error) {
	if totals.SubagentSessions == 0 {
		return int(min(totals.Sessions, 1)), false, nil
	}
	now := sessionTotals{totals.Sessions, totals.SubagentSessions}
	entry := d.lookUp(tenant, now)
	switch {
	case entry.of == now:
	case now.subagents <= inlineSubagents:
		ctx, cancel := context.WithTimeout(ctx, store.ReadTimeout)
		defer cancel()
		value, err = d.walk(ctx, tenant, now)
		return value, false, err
	case entry.value == 0 && entry.walking != nil:
		select {
		case <-entry.walking:
			entry = d.lookUp(tenant, now)
		case <-time.After(firstDepthWait):
		}
	}
	return max(entry.value, 1), entry.value == 0, nil
}

// lookUp returns what is known, and starts a walk in the background if one is due.
func (d *depths) lookUp(tenant string, now sessionTotals) depth {
	d.mu.Lock()
	defer d.mu.Unlock()
	entry := d.tenants[tenant]
	if entry == nil {
		entry = &depth{}
		d.tenants[tenant] = entry
	}
	if entry.of != now && now.subagents > inlineSubagents && entry.walking == nil && time.Now().After(entry.restUntil) {
		entry.walking = make(chan struct{})
		go d.walkInBackground(tenant, now, entry)
	}
	return *entry
}

func (d *depths) walkInBackground(tenant string, now sessionTotals, entry *depth) {
	start := time.Now()
	if _, err := d.walk(context.Background(), tenant, now); err != nil {
		d.log.Warn("cannot work out max_tree_depth", "tenant", tenant, "error", err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	close(entry.walking)
	entry.walking, entry.restUntil = nil, time.Now().Add(restFactor*time.Since(start))
}

func (d *depths) walk(ctx context.Context, tenant string, now sessionTotals) (int, error) {
	value, err := d.store.SubagentDepth(ctx, tenant)
	if err != nil {
		return 0, err
	}
	value = max(value, 1)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.tenants[tenant].value, d.tenants[tenant].of = value, now
	return value, nil
}
