//go:build docker

package faults

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

// watcher keeps a view as docs/api.md says to: it follows a stream, and reads again on each gap
// and each new connection. An event that is stored and never enters its view is a silent gap.
type watcher struct {
	cluster *cluster
	pod     string
	// tenant is nil for the dashboard's stream of all tenants.
	tenant *tenant

	connected                         atomic.Bool
	frames, gaps, connects, refetched atomic.Int64
	stale                             chan struct{}

	mu     sync.Mutex
	unseen map[eventID]record.Key
}

func newWatcher(c *cluster, pod string, tenant *tenant) *watcher {
	return &watcher{cluster: c, pod: pod, tenant: tenant, stale: make(chan struct{}, 1), unseen: map[eventID]record.Key{}}
}

func (w *watcher) expect(tenant string, id eventID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.tenant == nil || w.tenant.name == tenant {
		w.unseen[id] = record.EventKey(tenant, id)
	}
}

func (w *watcher) see(id eventID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.unseen, id)
}

func (w *watcher) follow(ctx context.Context) {
	token := w.cluster.DashboardToken
	if w.tenant != nil {
		token = w.tenant.key
	}
	for ; ctx.Err() == nil; time.Sleep(retryPause) {
		if response, err := open(ctx, http.MethodGet, w.pod+"/stream", token, nil); err == nil {
			w.read(bufio.NewScanner(response.Body))
			_ = response.Body.Close()
			w.connected.Store(false)
		}
	}
}

func (w *watcher) read(lines *bufio.Scanner) {
	var name string
	for lines.Scan() {
		field, value, _ := bytes.Cut(lines.Bytes(), []byte(": "))
		switch {
		case string(field) == "event":
			name = string(value)
		case string(field) != "data":
		case name == "event.received":
			w.frames.Add(1)
			w.see(gjson.GetBytes(value, "id").String())
		case name == "stream.gap":
			w.gaps.Add(1)
			w.markStale()
		case name == "connected":
			w.connects.Add(1)
			w.markStale()
			w.connected.Store(true)
		}
	}
}

func (w *watcher) markStale() {
	select {
	case w.stale <- struct{}{}:
	default:
	}
}

// refetchOnGaps stands for reading everything again, which would show just the events that are
// stored by then.
func (w *watcher) refetchOnGaps(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.stale:
		}
		stored, err := w.storedButUnseen(ctx)
		if err != nil {
			w.markStale()
			time.Sleep(retryPause)
		}
		w.refetched.Add(int64(len(stored)))
		for _, id := range stored {
			w.see(id)
		}
	}
}

// storedButUnseen goes by the hashes that each block lists of its events.
func (w *watcher) storedButUnseen(ctx context.Context) (stored []eventID, err error) {
	const hashBytes = 6
	unseen := map[string]eventID{}
	w.mu.Lock()
	for id, key := range w.unseen {
		unseen[string(key[:hashBytes])] = id
	}
	w.mu.Unlock()
	if len(unseen) == 0 {
		return nil, nil
	}
	var hashes []byte
	err = query(ctx, w.cluster.Backends.Postgres.Address, `SELECT hashes FROM blocks`, nil, []any{&hashes}, func() {
		for hash := range slices.Chunk(hashes, hashBytes) {
			if id, found := unseen[string(hash)]; found {
				stored = append(stored, id)
			}
		}
	})
	return stored, err
}

// awaitStreams returns how many stored events are missing from the views, once there are none or
// limit has passed. It runs after each fault, so that the next one's gap cannot cover for this one.
func (c *cluster) awaitStreams(limit time.Duration) (missed int) {
	c.t.Helper()
	apitest.Within(limit, func() bool {
		missed = 0
		for _, w := range c.watchers {
			stored, err := w.storedButUnseen(c.ctx)
			c.must(err)
			missed += len(stored)
		}
		return missed == 0
	})
	return missed
}

func (c *cluster) streamReport() string {
	var frames, gaps, connects, refetched int64
	for _, w := range c.watchers {
		frames, gaps = frames+w.frames.Load(), gaps+w.gaps.Load()
		connects, refetched = connects+w.connects.Load(), refetched+w.refetched.Load()
	}
	return fmt.Sprintf("streams: %d clients, %d connections, %d event frames, %d gap frames, %d events found by reading again",
		len(c.watchers), connects, frames, gaps, refetched)
}
