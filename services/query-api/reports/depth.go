package reports

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

const (
	// inlineSubagents is the most sessions with a parent that a request walks itself.
	inlineSubagents = 1000
	// firstDepthWait is how long a request waits for a large tenant's first figure.
	firstDepthWait = 2 * time.Second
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
	// walking is closed after a walk in the background, and nil once that has given way.
	walking chan struct{}
}

type sessionTotals struct{ all, subagents int64 }

// get reports unknown, with the least that the depth can be, while the first
// walk of a large tenant is under way.
func (d *depths) get(ctx context.Context, tenant string, totals reports.Totals) (value int, unknown bool, err error) {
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
	if entry.of != now && now.subagents > inlineSubagents && entry.walking == nil {
		entry.walking = make(chan struct{})
		go d.walkInBackground(tenant, now, entry)
	}
	return *entry
}

func (d *depths) walkInBackground(tenant string, now sessionTotals, entry *depth) {
	ctx := context.Background()
	_, _ = d.store.Step(ctx, func() (more bool, _ error) {
		defer close(entry.walking)
		if _, err := d.walk(ctx, tenant, now); err != nil {
			d.log.Warn("cannot work out max_tree_depth", "tenant", tenant, "error", err)
		}
		return true, nil // the next request may ask for another
	})
	d.mu.Lock()
	defer d.mu.Unlock()
	entry.walking = nil
}

func (d *depths) walk(ctx context.Context, tenant string, now sessionTotals) (int, error) {
	value, err := summaries.New(d.store).SubagentDepth(ctx, tenant)
	if err != nil {
		return 0, err
	}
	value = max(value, 1)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.tenants[tenant].value, d.tenants[tenant].of = value, now
	return value, nil
}
