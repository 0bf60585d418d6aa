package lag

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

const (
	// horizon is how far behind an import may put the store. It is twice a busy consumer's longest
	// round, so that the consumer never runs dry, and leaves over a second of the read wait's two.
	horizon = 800 * time.Millisecond
	// leastBacklog is allowed before the store has shown any rate: a tenth of a second on two cores.
	leastBacklog = 2000
	sampleEvery  = 50 * time.Millisecond
)

// ErrBehind means that the store has not caught up.
var ErrBehind = errors.New("the store is behind the log")

// Pacer holds back writes that can wait, so that those which cannot are stored soon.
type Pacer struct {
	Meter

	mu sync.Mutex
	// samples go back to the newest that is older than the horizon.
	samples []sample
	// written counts the events that the newest sample may have missed.
	written atomic.Int64
}

type sample struct {
	at       time.Time
	backlogs map[record.Partition]eventlog.Backlog
}

// Wrote tells the pacer of events that it let through.
func (p *Pacer) Wrote(events int) { p.written.Add(int64(events)) }

// Await returns nil once the log has room. When ctx ends it returns ErrBehind, or why the lag is not known.
func (p *Pacer) Await(ctx context.Context) error {
	for {
		err := p.check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(sampleEvery / 2):
		}
	}
}

func (p *Pacer) check(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.samples) == 0 || time.Since(p.samples[len(p.samples)-1].at) >= sampleEvery {
		at, written := time.Now(), p.written.Load()
		backlogs, err := p.Backlogs(ctx)
		if err != nil {
			return err
		}
		p.written.Add(-written)
		p.samples = append(p.samples, sample{at, backlogs})
		for len(p.samples) > 1 && at.Sub(p.samples[1].at) >= horizon {
			p.samples = p.samples[1:]
		}
	}
	if !hasRoom(p.samples[0], p.samples[len(p.samples)-1], p.written.Load()) {
		return ErrBehind
	}
	return nil
}

// hasRoom allows a backlog of as much as the store takes within the horizon. The age of the oldest
// event would not do by itself: by the time it is too old, a fast sender is many seconds ahead.
func hasRoom(then, now sample, written int64) bool {
	elapsed := now.at.Sub(then.at)
	if elapsed >= horizon && !allStored(then.backlogs, now.backlogs) {
		return false
	}
	var stored int64
	waiting := written
	for p, backlog := range now.backlogs {
		stored += backlog.From.Offset - then.backlogs[p].From.Offset
		waiting += backlog.End - backlog.From.Offset
	}
	return waiting < max(leastBacklog, int64(float64(stored)*horizon.Seconds()/max(elapsed, horizon).Seconds()))
}
