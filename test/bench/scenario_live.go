package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// maxInFlight keeps a stalled server from using up the generator's sockets.
const maxInFlight = 1000

// runLive measures the time from POST to SSE frame at a steady rate. The loop is open, and a delay
// counts from when its event was due, so a stall shows in every event that it holds up.
func runLive(ctx context.Context, t *trial) error {
	o, c := t.options, t.client
	frames := &frameLedger{due: map[string]time.Time{}, framed: map[string]bool{}}

	var listeners sync.WaitGroup
	defer listeners.Wait()
	listening, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	for i, tenant := range c.tenants {
		response, err := c.open(listening, http.MethodGet, c.Query[i%len(c.Query)]+"/stream", tenant.key, nil)
		if hasStatus(err, http.StatusNotFound) {
			return t.skip("GET /stream")
		} else if err != nil {
			return err
		}
		connected := make(chan struct{})
		listeners.Go(func() {
			defer response.Body.Close()
			stop(frames.read(response.Body, sync.OnceFunc(func() { close(connected) })))
		})
		select {
		case <-connected:
		case <-listening.Done():
			return context.Cause(listening)
		case <-time.After(c.patience):
			return errors.New(`the stream sent no "connected" frame`)
		}
	}

	events := max(1, int(o.liveTime.Seconds()*float64(o.liveRate)))
	err := t.watch(ctx, func() (int, error) {
		if err := sendSteadily(listening, c, frames, events, o.liveRate); err != nil {
			return 0, err
		}
		return events, frames.await(listening, c.patience)
	})
	if err != nil {
		return err
	}
	if err := c.awaitCounts(ctx); err != nil {
		return err
	}
	if err := context.Cause(listening); err != nil {
		return err
	}

	standard := o.liveRate == standardLiveRate
	t.addLatency(fmt.Sprintf("POST to SSE frame at %s events a second", count(o.liveRate)),
		frames.delays, under(3, standard), under(8, standard))
	for i := range t.Figures {
		t.Figures[i].ofRelease = under(1, true)
	}
	t.note("Each of %s distinct events was stored and came in one frame.", count(len(frames.delays)))
	return nil
}

func sendSteadily(ctx context.Context, c *client, frames *frameLedger, events, rate int) error {
	posts, ctx := errgroup.WithContext(ctx)
	posts.SetLimit(maxInFlight)
	start := time.Now()
	for i := range events {
		due := start.Add(time.Duration(i) * time.Second / time.Duration(rate))
		if err := sleep(ctx, time.Until(due)); err != nil {
			return cmp.Or(posts.Wait(), err)
		}
		tenant := c.nextTenant()
		body, info := c.appendEvent(nil, tenant)
		if !info.Duplicate {
			frames.expect(info.ID.String(), due)
		}
		posts.Go(func() error {
			return c.do(ctx, http.MethodPost, c.Ingest[i%len(c.Ingest)]+singlePath, tenant.key, body, io.Discard)
		})
	}
	return posts.Wait()
}

// frameLedger matches the frames that arrive with the events that were sent.
type frameLedger struct {
	mu     sync.Mutex
	due    map[string]time.Time // of the events that have had no frame yet
	framed map[string]bool
	delays []time.Duration
}

func (l *frameLedger) expect(id string, due time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.due[id] = due
}

// read follows one stream until it ends or breaks a promise, and returns which.
func (l *frameLedger) read(stream io.Reader, connected func()) error {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, 2*aep.MaxEventBytes)
	var name string
	for lines.Scan() {
		field, value, _ := bytes.Cut(lines.Bytes(), []byte(":"))
		switch {
		case string(field) == "event":
			name = string(bytes.TrimSpace(value))
		case string(field) != "data":
		case name == "connected":
			connected()
		case name == "stream.gap":
			return fmt.Errorf("the stream reported a gap: %.200q", value)
		case name == "event.received":
			if err := l.arrive(value, time.Now()); err != nil {
				return err
			}
		}
	}
	return fmt.Errorf("the stream ended: %w", cmp.Or(lines.Err(), io.EOF))
}

func (l *frameLedger) arrive(data []byte, at time.Time) error {
	var event struct{ ID string }
	if err := json.Unmarshal(data, &event); err != nil {
		return fmt.Errorf("read a frame: %w", err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.framed[event.ID] {
		return fmt.Errorf("event %s came in two frames", event.ID)
	}
	if due, ours := l.due[event.ID]; ours {
		delete(l.due, event.ID)
		l.framed[event.ID] = true
		l.delays = append(l.delays, at.Sub(due))
	}
	return nil
}

// await returns once every event has had its frame.
func (l *frameLedger) await(ctx context.Context, patience time.Duration) error {
	for start := time.Now(); ; {
		l.mu.Lock()
		missing := len(l.due)
		l.mu.Unlock()
		if missing == 0 {
			return nil
		}
		if time.Since(start) > patience {
			return fmt.Errorf("%d acknowledged events had no frame after %s", missing, patience)
		}
		if err := sleep(ctx, countEvery); err != nil {
			return err
		}
	}
}
