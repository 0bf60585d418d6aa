package aep

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"
	"unsafe"
)

// Why an Emitter drops events that the server has not refused.
var (
	ErrBufferFull    = errors.New("the emitter's buffer is full")
	ErrEmitterClosed = errors.New("the emitter is closed")
)

// DropError reports events that an Emitter gave up on.
type DropError struct {
	Count int64
	// EventID is set when one event was refused on its own account.
	EventID string
	// Err is the cause; from Close, the latest one.
	Err error
}

func (e *DropError) Error() string { return fmt.Sprintf("dropped %d event(s): %v", e.Count, e.Err) }

func (e *DropError) Unwrap() error { return e.Err }

// EmitterStats say where the events that were handed to an Emitter are.
type EmitterStats struct {
	Buffered, Sent, Dropped int64
}

// Emitter sends events in the background, in order and in batches. It keeps them
// through any outage or rate limit for as long as its buffer holds. It is safe
// for concurrent use, and must be closed.
type Emitter struct {
	client       Client
	bufferBytes  int
	linger       time.Duration
	closeTimeout time.Duration
	onDrop       func(*DropError)

	// arrived wakes the sender, and hurry cuts its linger short.
	arrived, hurry chan struct{}
	abort          context.CancelFunc
	stopped        chan struct{}

	mu    sync.Mutex
	queue []*Event
	// heldBytes covers the queue and what the sender has taken from it.
	heldBytes int
	stats     EmitterStats
	// passed counts the events, from the first ever queued, that have all left the buffer.
	// progress is closed and replaced whenever passed grows.
	queued, passed int64
	progress       chan struct{}
	// overflow counts the drops for a full buffer that are not yet reported.
	overflow  int64
	lastCause error
	closed    bool
}

// EmitterOption is a setting for NewEmitter.
type EmitterOption func(*Emitter)

// WithBufferBytes bounds the events that wait to be sent, 32 MiB by default.
// While the buffer is full, new events are dropped.
func WithBufferBytes(n int) EmitterOption { return func(e *Emitter) { e.bufferBytes = n } }

// WithLinger sets how long an event waits for others to share its request, 50 ms by default.
func WithLinger(d time.Duration) EmitterOption { return func(e *Emitter) { e.linger = d } }

// WithCloseTimeout sets how long Close waits for the server, 10 s by default.
func WithCloseTimeout(d time.Duration) EmitterOption { return func(e *Emitter) { e.closeTimeout = d } }

// WithDropHandler replaces the warning that is logged with slog for dropped
// events. The handler runs on the emitter's goroutine: sending waits for it, so
// it must not call Flush or Close.
func WithDropHandler(handle func(*DropError)) EmitterOption {
	return func(e *Emitter) { e.onDrop = handle }
}

// NewEmitter starts an emitter that sends with client's settings.
func NewEmitter(client *Client, opts ...EmitterOption) *Emitter {
	ctx, abort := context.WithCancel(context.Background())
	e := &Emitter{
		client:       *client,
		bufferBytes:  32 << 20,
		linger:       50 * time.Millisecond,
		closeTimeout: 10 * time.Second,
		arrived:      make(chan struct{}, 1),
		hurry:        make(chan struct{}, 1),
		abort:        abort,
		stopped:      make(chan struct{}),
		progress:     make(chan struct{}),
	}
	for _, opt := range opts {
		opt(e)
	}
	if e.onDrop == nil {
		e.onDrop = logDrop
	}
	e.client.retry.Attempts = 1 // the sender retries, without limit
	go e.run(ctx)
	return e
}

func logDrop(drop *DropError) {
	slog.Warn("aep: events were dropped", "count", drop.Count, "event_id", drop.EventID, "cause", drop.Err)
}

// Emit hands over a copy of event and returns at once. It reports false if the
// event was dropped, because the buffer is full or the emitter is closed.
func (e *Emitter) Emit(event Event) bool {
	event.Payload, event.Extensions, event.Signature = bytes.Clone(event.Payload), bytes.Clone(event.Extensions), bytes.Clone(event.Signature)
	event.Labels, event.Unknown = maps.Clone(event.Labels), maps.Clone(event.Unknown)
	for name, value := range event.Unknown {
		event.Unknown[name] = bytes.Clone(value)
	}
	return e.enqueue(&event)
}

// enqueue takes an event that nothing will change any more.
func (e *Emitter) enqueue(event *Event) bool {
	size := footprint(event)
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.closed:
		e.stats.Dropped++
		e.lastCause = ErrEmitterClosed
		return false
	case e.heldBytes+size > e.bufferBytes:
		e.stats.Dropped++
		e.overflow++
		e.lastCause = ErrBufferFull
		signal(e.arrived)
		return false
	}
	e.queue = append(e.queue, event)
	e.heldBytes += size
	e.queued++
	e.stats.Buffered++
	if len(e.queue) == 1 {
		signal(e.arrived)
	}
	if len(e.queue) >= emitterBatch || e.heldBytes > e.bufferBytes/2 {
		signal(e.hurry)
	}
	return true
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// footprint is about the memory that an event keeps in use.
func footprint(e *Event) int {
	// A map entry takes about this much besides its key's and value's bytes.
	const mapEntry = 64
	size := int(unsafe.Sizeof(*e)) + len(e.ID) + len(e.Time) + len(e.Source) + len(e.Type) + len(e.SessionID) + len(e.TraceID) +
		len(e.ParentSessionID) + len(e.CausationID) + len(e.Subject) + len(e.IdempotencyKey) + len(e.Schema) + len(e.ContentType) +
		len(e.Tenant) + cap(e.Payload) + cap(e.Extensions) + cap(e.Signature)
	for name, value := range e.Labels {
		size += mapEntry + len(name) + len(value)
	}
	for name, value := range e.Unknown {
		size += mapEntry + len(name) + len(value)
	}
	return size
}

// Stats returns the counts so far.
func (e *Emitter) Stats() EmitterStats {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.stats
}

// Flush waits until each event that was handed over before the call is durable
// or dropped. It fails only if ctx ends first, and the events are then kept.
func (e *Emitter) Flush(ctx context.Context) error {
	e.mu.Lock()
	for goal := e.queued; e.passed < goal; {
		progress := e.progress
		e.mu.Unlock()
		signal(e.hurry)
		select {
		case <-progress:
		case <-ctx.Done():
			return ctx.Err()
		}
		e.mu.Lock()
	}
	e.mu.Unlock()
	return nil
}

// Close sends what is buffered, gives up on it after the close timeout, and stops
// the emitter. It returns a *DropError if any event was ever dropped.
func (e *Emitter) Close() error {
	e.mu.Lock()
	e.closed = true
	e.mu.Unlock()

	ctx, cancel := context.WithTimeout(context.Background(), e.closeTimeout)
	defer cancel()
	_ = e.Flush(ctx) // what is left is counted as dropped
	e.abort()
	<-e.stopped

	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stats.Dropped == 0 {
		return nil
	}
	return &DropError{Count: e.stats.Dropped, Err: e.lastCause}
}
