package api

import (
	"context"
	"fmt"
	"maps"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/gin-gonic/gin"
)

// Coalesce does the costly part of a read, under the read budget, once for all
// identical requests that are waiting for it. Call it after Begin.
//
// work may outlive the request, so it must not touch c or p. Its result goes to
// several requests, and none may change it.
func Coalesce[T any](s *Server, c *gin.Context, p *Params, work func(context.Context) (T, error)) (T, error) {
	tenant := p.Tenant
	value, err := s.coalescer.do(c.Request.Context(), workKey{tenant, requestName(c)}, func(ctx context.Context) (value any, err error) {
		err = s.budget.run(ctx, tenant, func(ctx context.Context, _ *reservation) (err error) {
			value, err = work(ctx)
			return err
		})
		return value, StoreFailure(err)
	})
	result, _ := value.(T) // it is missing only after an error
	return result, err
}

// workKey has the tenant in view, which a request's URL need not name.
type workKey struct{ tenant, request string }

// requestName leaves out what has no bearing on the work.
func requestName(c *gin.Context) string {
	query := c.Request.URL.Query()
	maps.DeleteFunc(query, func(name string, _ []string) bool {
		return name == "token" || name == "consistency" || strings.HasPrefix(name, "_")
	})
	return strings.TrimPrefix(c.Request.URL.EscapedPath(), "/v1") + "?" + query.Encode()
}

// coalescer runs the work of each key one round at a time. A caller never joins
// a round that has started, since that may have read the store before the
// caller's own write, or before an erasure. No result is kept.
type coalescer struct {
	mu sync.Mutex
	// next has a key while a round of it runs, with the round to follow or nil.
	next map[workKey]*round
}

type round struct {
	work    func(context.Context) (any, error)
	ctx     context.Context
	cancel  context.CancelFunc
	waiters int

	done  chan struct{}
	value any
	err   error
}

// do returns the result of a call of work, or of another caller's, that began after do did.
func (g *coalescer) do(ctx context.Context, key workKey, work func(context.Context) (any, error)) (any, error) {
	r := g.join(key, work)
	select {
	case <-r.done:
		return r.value, r.err
	case <-ctx.Done():
		g.leave(key, r)
		return nil, ctx.Err()
	}
}

func (g *coalescer) join(key workKey, work func(context.Context) (any, error)) *round {
	g.mu.Lock()
	defer g.mu.Unlock()
	r, running := g.next[key]
	if r == nil {
		r = &round{work: work, done: make(chan struct{})}
		r.ctx, r.cancel = context.WithCancel(context.Background())
	}
	r.waiters++
	if running {
		g.next[key] = r
	} else {
		g.next[key] = nil
		go g.runFrom(key, r)
	}
	return r
}

// leave ends a round that nobody waits for any more.
func (g *coalescer) leave(key workKey, r *round) {
	g.mu.Lock()
	defer g.mu.Unlock()
	r.waiters--
	if r.waiters > 0 {
		return
	}
	r.cancel()
	if g.next[key] == r {
		g.next[key] = nil
	}
}

func (g *coalescer) runFrom(key workKey, r *round) {
	for ; r != nil; r = g.takeNext(key) {
		r.run()
	}
}

func (g *coalescer) takeNext(key workKey) *round {
	g.mu.Lock()
	defer g.mu.Unlock()
	r := g.next[key]
	g.next[key] = nil
	if r == nil {
		delete(g.next, key)
	}
	return r
}

func (r *round) run() {
	defer close(r.done)
	defer r.cancel()
	defer func() {
		if cause := recover(); cause != nil { // the router catches only those of its own goroutine
			r.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	r.value, r.err = r.work(r.ctx)
}
