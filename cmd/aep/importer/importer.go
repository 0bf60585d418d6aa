// Package importer sends a long run of events as fast as a server takes them, in
// bounded memory, with each session's events in the order they were given.
package importer

import (
	"context"
	"hash/maphash"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

const (
	// laneCount is how many requests are in flight.
	laneCount = 4
	// A lane's batch is full at either bound. Both are far below the server's limits, so that all lanes fit in its budget.
	batchEvents = 1000
	batchBytes  = 512 << 10
)

// Add queues a copy of an event, and waits while its lane is full. The tag comes back with the result.
type Add[Tag any] func(session string, event []byte, tag Tag) error

// Run sends the events that feed adds, and reports each one's result, from
// several goroutines. The first failure of a whole request ends it.
//
// A server breaks ties in time by arrival. So a session always takes the same
// lane, and a lane has one request in flight.
func Run[Tag any](ctx context.Context, client *aep.Client, feed func(context.Context, Add[Tag]) error, report func(Tag, aep.Result)) error {
	group, ctx := errgroup.WithContext(ctx)
	var lanes [laneCount]lane[Tag]
	for i := range lanes {
		l := &lanes[i]
		l.changed.L = &l.mu
		context.AfterFunc(ctx, l.close)
		group.Go(func() error { return l.send(ctx, client, report) })
	}

	// The feed is not waited for after a failure: it may be reading a quiet pipe.
	fed, seed := make(chan error, 1), maphash.MakeSeed()
	go func() {
		fed <- feed(ctx, func(session string, event []byte, tag Tag) error {
			lanes[maphash.String(seed, session)%laneCount].add(event, tag)
			return ctx.Err()
		})
	}()
	var feedErr error
	select {
	case feedErr = <-fed:
	case <-ctx.Done():
		feedErr = ctx.Err()
	}
	for i := range lanes {
		lanes[i].close()
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return feedErr
}

type batch[Tag any] struct {
	text   []byte
	events [][]byte
	tags   []Tag
}

// lane gathers a batch while the last is in flight. So a fast feed makes full
// batches, and a slow one's events are sent without delay.
type lane[Tag any] struct {
	mu      sync.Mutex
	changed sync.Cond
	waiting batch[Tag]
	closed  bool
}

func (l *lane[Tag]) add(event []byte, tag Tag) {
	l.mu.Lock()
	defer l.mu.Unlock()
	b := &l.waiting
	for !l.closed && (len(b.events) >= batchEvents || len(b.text) >= batchBytes) {
		l.changed.Wait()
	}
	b.text = append(b.text, event...)
	b.events, b.tags = append(b.events, b.text[len(b.text)-len(event):]), append(b.tags, tag)
	l.changed.Broadcast()
}

func (l *lane[Tag]) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.changed.Broadcast()
}

// swap trades a sent batch for the waiting one, which is empty only after close.
func (l *lane[Tag]) swap(sent batch[Tag]) batch[Tag] {
	l.mu.Lock()
	defer l.mu.Unlock()
	for !l.closed && len(l.waiting.events) == 0 {
		l.changed.Wait()
	}
	next := l.waiting
	l.waiting = batch[Tag]{sent.text[:0], sent.events[:0], sent.tags[:0]}
	l.changed.Broadcast()
	return next
}

func (l *lane[Tag]) send(ctx context.Context, client *aep.Client, report func(Tag, aep.Result)) error {
	for b := l.swap(batch[Tag]{}); len(b.events) > 0; b = l.swap(b) {
		results, err := client.EmitJSON(ctx, b.events)
		for i, result := range results {
			report(b.tags[i], result)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
