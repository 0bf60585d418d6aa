package aep

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/zstd"
)

// Result is what became of one event.
type Result struct {
	// ID is the stored event's id: for a duplicate, the first copy's.
	ID string `json:"id"`
	// Accepted means that the event is durable, whether or not it is a Duplicate.
	Accepted  bool `json:"accepted"`
	Duplicate bool `json:"duplicate"`
	// Status is the HTTP status that the event would get if sent alone.
	Status int `json:"status"`
	// Err is nil if the event was accepted, and otherwise an *APIError.
	Err error `json:"-"`
}

// Emit sends one event and waits until it is durable. A refusal is the error.
func (c *Client) Emit(ctx context.Context, event Event) (Result, error) {
	results, err := c.EmitBatch(ctx, []Event{event})
	if err != nil {
		return Result{}, err
	}
	return results[0], results[0].Err
}

// EmitBatch is EmitJSON for events that are not encoded yet.
func (c *Client) EmitBatch(ctx context.Context, events []Event) ([]Result, error) {
	return c.emit(ctx, len(events), func(i int) ([]byte, error) { return events[i].MarshalJSON() })
}

// EmitJSON sends encoded events in order, in as few requests as the server
// allows, and returns a Result for each. Only the whitespace between tokens may
// change, and the signature if the client has a secret.
//
// A refused event shows in its Result and does not affect the others. After an
// error the results cover the first events only; sending the rest again is safe.
func (c *Client) EmitJSON(ctx context.Context, events [][]byte) ([]Result, error) {
	return c.emit(ctx, len(events), func(i int) ([]byte, error) { return events[i], nil })
}

// outgoing is an event as one line, and its place among the results.
type outgoing struct {
	line  []byte
	place int
}

func (c *Client) emit(ctx context.Context, count int, encode func(int) ([]byte, error)) ([]Result, error) {
	results := make([]Result, count)
	queue := make([]outgoing, 0, count)
	for i := range results {
		line, err := encode(i)
		if err == nil {
			line, err = c.asLine(line)
		}
		switch {
		case err != nil:
			results[i] = unsendable(err)
		case len(line) > MaxEventBytes:
			results[i] = tooLarge(len(line))
		default:
			queue = append(queue, outgoing{line, i})
		}
	}
	for most := MaxBatchEvents; len(queue) > 0; {
		if until := c.singlesUntil.Load(); until != nil && time.Now().Before(*until) {
			most = 1
		}
		n := batchLength(queue, most)
		var err error
		if n == 1 {
			results[queue[0].place], err = c.postEvent(ctx, queue[0].line)
		} else {
			err = c.postBatch(ctx, queue[:n], results)
		}
		switch status := statusOf(err); {
		case err == nil:
			queue = queue[n:]
		case n > 1 && status == http.StatusRequestEntityTooLarge: // a proxy takes less than the server
			most = n / 2
		case n > 1 && (status == http.StatusNotFound || status == http.StatusMethodNotAllowed):
			// Not for ever: a load balancer may say this for a moment during a rollout.
			c.singlesUntil.Store(new(time.Now().Add(time.Minute)))
		default:
			return results[:queue[0].place], err
		}
	}
	return results, nil
}

// asLine returns an event in a form that the server takes for exactly one item
// of NDJSON, which keeps results in step with events whatever those hold.
func (c *Client) asLine(event []byte) ([]byte, error) {
	if len(event) > MaxEventBytes {
		return event, nil
	}
	if c.secret != "" {
		return Sign(event, c.secret)
	}
	s := splitter{body: event}
	if s.is(0, '{') && bytes.IndexByte(event, '\n') < 0 && s.standsAlone(line{end: len(event)}) {
		return event, nil
	}
	parsed, err := Parse(event)
	if !bytes.HasPrefix(parsed.JSON, openObject) {
		return nil, err
	}
	return parsed.JSON, nil // the server lists any other problems
}

func unsendable(err error) Result {
	v := verdict{Status: http.StatusBadRequest, Errors: []string{err.Error()}}
	if invalid, ok := errors.AsType[*ValidationError](err); ok {
		v.Errors = invalid.Problems
	}
	return v.result()
}

func tooLarge(size int) Result {
	v := verdict{Status: http.StatusRequestEntityTooLarge, Message: fmt.Sprintf("the event is %d bytes; the limit is %d", size, MaxEventBytes)}
	return v.result()
}

func (v *verdict) result() Result {
	result := Result{ID: v.ID, Accepted: v.Accepted, Duplicate: v.Duplicate, Status: v.Status}
	if !v.Accepted {
		result.Err = v.refusal()
	}
	return result
}

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*APIError](err); ok {
		return refusal.Status
	}
	return 0
}

func batchLength(queue []outgoing, most int) int {
	size := 0
	for n, event := range queue {
		size += len(event.line) + 1
		// The margin is for compression, which can make a body a little larger.
		if n == most || size > MaxBatchBytes-64<<10 {
			return n
		}
	}
	return len(queue)
}

func (c *Client) postEvent(ctx context.Context, event []byte) (Result, error) {
	reply, status, err := c.fetch(ctx, request{method: http.MethodPost, path: "/events", body: event, contentType: "application/json"})
	if refusal, ok := errors.AsType[*APIError](err); ok && refusesEvent(refusal) {
		return Result{Status: refusal.Status, Err: refusal}, nil
	} else if err != nil {
		return Result{}, err
	}
	v := verdict{Status: status}
	err = json.Unmarshal(reply, &v, readOptions)
	if err == nil && !v.Accepted {
		err = errors.New(`it does not say "accepted"`)
	}
	return v.result(), strangeReply(err)
}

// refusesEvent tells a fault of the event from one of the key or the server.
func refusesEvent(refusal *APIError) bool {
	if refusal.Status == http.StatusUnauthorized {
		var v verdict
		return json.Unmarshal(refusal.Body, &v, readOptions) == nil && v.Detail != "" // a signature's
	}
	return refusal.Status == http.StatusBadRequest || refusal.Status == http.StatusRequestEntityTooLarge
}

// minCompressedBytes is about one packet, below which compression saves nothing.
const minCompressedBytes = 1400

var compressor = sync.OnceValue(func() *zstd.Encoder {
	// Only a bad option fails. The window and concurrency bound the memory kept.
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20), zstd.WithEncoderConcurrency(4))
	return encoder
})

func (c *Client) compressBody(r *request) {
	if size := len(r.body); *c.compress && size >= minCompressedBytes {
		r.body, r.encoding = compressor().EncodeAll(r.body, make([]byte, 0, size/4)), "zstd"
	}
}

func (c *Client) postBatch(ctx context.Context, events []outgoing, results []Result) error {
	size := 0
	for _, event := range events {
		size += len(event.line) + 1
	}
	r := request{method: http.MethodPost, path: "/v1/events/batch", contentType: "application/x-ndjson", body: make([]byte, 0, size)}
	for _, event := range events {
		r.body = append(append(r.body, event.line...), '\n')
	}
	c.compressBody(&r)
	body, _, err := c.fetch(ctx, r)
	if err != nil {
		return err
	}
	var reply struct {
		Results []verdict `json:"results"`
	}
	reply.Results = make([]verdict, 0, len(events))
	if err := json.Unmarshal(body, &reply, readOptions); err != nil {
		return strangeReply(err)
	}
	if len(reply.Results) != len(events) {
		return strangeReply(fmt.Errorf("%d results for %d events", len(reply.Results), len(events)))
	}
	for i, event := range events {
		results[event.place] = reply.Results[i].result()
	}
	return nil
}
