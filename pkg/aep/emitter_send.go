package aep

import (
	"context"
	"fmt"
	"time"
)

// emitterBatch is the most events in one request. Past it, a larger batch saves
// little, and costs more to encode again for each retry.
const emitterBatch = 1000

// run is the sender: the one goroutine that takes events from the queue.
func (e *Emitter) run(ctx context.Context) {
	defer close(e.stopped)
	var outage error
	for closing := false; !closing; {
		select {
		case <-e.arrived:
		case <-ctx.Done():
		}
		select {
		case <-time.After(e.linger):
		case <-e.hurry:
		case <-ctx.Done():
		}
		// Close shuts the queue before it cancels, so this pass finds all that is left.
		closing = ctx.Err() != nil

		e.mu.Lock()
		taken := e.queue
		e.queue = nil
		e.mu.Unlock()
		for len(taken) > 0 && ctx.Err() == nil {
			n := min(len(taken), emitterBatch)
			var left []*Event
			left, outage = e.deliver(ctx, taken[:n])
			copy(taken[n-len(left):], left)
			clear(taken[:n-len(left)])
			taken = taken[n-len(left):]
			e.pass(n - len(left))
		}
		if len(taken) > 0 {
			cause := ErrEmitterClosed
			if outage != nil {
				cause = fmt.Errorf("%w, and its last try failed: %w", cause, outage)
			}
			e.drop(taken, &DropError{Count: int64(len(taken)), Err: cause})
			e.pass(len(taken))
		}
		e.reportOverflow()
	}
}

// deliver sends events until all are settled. If ctx ends first, it returns
// those that are not, and what last held them up.
func (e *Emitter) deliver(ctx context.Context, events []*Event) (left []*Event, outage error) {
	for failures := 1; ; failures++ {
		left, err := e.sendOnce(ctx, events)
		e.reportOverflow()
		if len(left) == 0 {
			return nil, nil
		}
		if len(left) < len(events) {
			failures = 1
		}
		events = left
		if ctx.Err() == nil {
			outage = err
		}
		if waited := e.client.retry.pause(ctx, failures, err); !waited {
			return events, outage
		}
	}
}

// sendOnce returns the events that are worth another try, and why they need one.
func (e *Emitter) sendOnce(ctx context.Context, events []*Event) (again []*Event, why error) {
	results, err := e.client.emit(ctx, len(events), func(i int) ([]byte, error) { return events[i].MarshalJSON() })
	sent := make([]*Event, 0, len(results))
	for i, result := range results {
		switch {
		case result.Accepted:
			sent = append(sent, events[i])
		case temporary(result.Err):
			again, why = append(again, events[i]), result.Err
		default:
			e.drop(events[i:i+1], &DropError{Count: 1, EventID: events[i].ID, Err: result.Err})
		}
	}
	e.settle(sent, nil)

	unanswered := events[len(results):]
	if err != nil && (temporary(err) || ctx.Err() != nil) {
		return append(again, unanswered...), err
	} else if err != nil {
		e.drop(unanswered, &DropError{Count: int64(len(unanswered)), Err: err})
	}
	return again, why
}

func (e *Emitter) drop(events []*Event, report *DropError) {
	e.onDrop(report)
	e.settle(events, report.Err)
}

// settle frees the room of events that were sent or, given a cause, dropped.
func (e *Emitter) settle(events []*Event, cause error) {
	size, count := 0, int64(len(events))
	for _, event := range events {
		size += footprint(event)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.heldBytes -= size
	e.stats.Buffered -= count
	if cause == nil {
		e.stats.Sent += count
	} else {
		e.stats.Dropped += count
		e.lastCause = cause
	}
}

// pass tells Flush that the next n events are settled.
func (e *Emitter) pass(n int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.passed += int64(n)
	close(e.progress)
	e.progress = make(chan struct{})
}

// reportOverflow makes one report of many drops, away from the agent's goroutine.
func (e *Emitter) reportOverflow() {
	e.mu.Lock()
	count := e.overflow
	e.overflow = 0
	e.mu.Unlock()
	if count > 0 {
		e.onDrop(&DropError{Count: count, Err: ErrBufferFull})
	}
}
