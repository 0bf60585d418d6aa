package retention

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/lag"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/ingeststats"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

const (
	// clockSkew is how far the clocks of two pods may differ. Ingest pods stamp
	// the arrival that decides whether an event came before an erasure.
	clockSkew = 250 * time.Millisecond
	// requestTimeout bounds each of the two writes that record an erasure.
	requestTimeout = 4 * time.Second

	idlePause, waitingPause = time.Second, 50 * time.Millisecond
)

// Eraser takes requests for erasure, and carries them out. Any number may run:
// one at a time does the work, and another takes over if it dies.
type Eraser struct {
	Remover
	eventLog *eventlog.Log
	wake     chan struct{}
}

// NewEraser returns an eraser that is not running yet.
func NewEraser(r Remover, eventLog *eventlog.Log) *Eraser {
	return &Eraser{Remover: r, eventLog: eventLog, wake: make(chan struct{}, 1)}
}

// Request records an erasure of all that was acknowledged before the call, and
// of nothing sent after it returns. After an error it may take effect all the same.
func (e *Eraser) Request(ctx context.Context, scope record.Scope, tenant, subject string) (uuid.UUID, error) {
	erasure := record.Erasure{
		ID: uuid.New(), Scope: scope, Tenant: tenant, Subject: subject,
		Cutoff: time.Now().Add(clockSkew).Truncate(time.Millisecond),
	}
	if err := retry.Sleep(ctx, 2*clockSkew); err != nil {
		return erasure.ID, err
	}
	// The log comes first: it is what survives a restore of Postgres.
	for _, write := range []func(context.Context, record.Erasure) error{e.eventLog.AppendErasure, e.Store.AddErasure} {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		err := write(ctx, erasure)
		if cancel(); err != nil {
			return erasure.ID, err
		}
	}
	select {
	case e.wake <- struct{}{}:
	default:
	}
	return erasure.ID, nil
}

// Run finishes erasures until ctx ends. It also deletes the marks that a killed prune left.
func (e *Eraser) Run(ctx context.Context) error {
	for failing := false; ; {
		err := e.runOnce(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			e.Log.Warn("cannot look for erasures to finish; trying again", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return nil
		case <-e.wake:
		case <-time.After(idlePause):
		}
	}
}

func (e *Eraser) runOnce(ctx context.Context) error {
	open, err := e.open(ctx)
	if err != nil {
		return err
	}
	if len(open) == 0 {
		_ = e.forgetMarks(ctx) // they stay on the list
		return nil
	}
	_, err = e.Store.Exclusively(ctx, store.ErasureLock, e.finishAll)
	return err
}

func (e *Eraser) open(ctx context.Context) ([]store.Erasure, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return e.Store.OpenErasures(ctx)
}

// job is the progress of one erasure. A runner that takes over begins it again.
type job struct {
	record.Erasure
	// removal is nil between the two sweeps, and after them.
	removal *store.Removal
	pace    pace
	// backlog is as it was once the erasure was recorded.
	backlog   map[record.Partition]eventlog.Backlog
	lastSweep bool
	// swept is when the last sweep ended, by Postgres's clock.
	swept time.Time
	// failed is when it last did, so that it holds up no other.
	failed time.Time
}

// finishAll gives each erasure a step in turn, so that a large one delays no small one.
func (e *Eraser) finishAll(ctx context.Context) error {
	jobs := map[uuid.UUID]*job{}
	for {
		open, err := e.open(ctx)
		if err != nil || len(open) == 0 {
			return err
		}
		previous, busy := jobs, false
		jobs = make(map[uuid.UUID]*job, len(open))
		for _, erasure := range open {
			j := previous[erasure.ID]
			if j == nil {
				j = &job{Erasure: erasure.Erasure, removal: e.Store.Erased(erasure.Erasure)}
			}
			jobs[j.ID] = j
			if time.Since(j.failed) < 2*idlePause {
				continue
			}
			more, err := e.advance(ctx, j)
			if err != nil && ctx.Err() == nil {
				e.Log.Warn("an erasure is held up", "erasure", j.ID, "error", err)
				j.failed = time.Now()
			}
			busy = busy || more
		}
		if !busy {
			if err := retry.Sleep(ctx, waitingPause); err != nil {
				return err
			}
		}
	}
}

// advance sweeps the store, waits for the backlog, sweeps again, and redoes what
// was derived from the deleted events. The second sweep is for a batch that was
// being stored as the erasure was recorded; every later batch drops the erased
// events itself. It reports whether the next step can follow without a wait.
func (e *Eraser) advance(ctx context.Context, j *job) (busy bool, err error) {
	if j.removal != nil {
		if done, err := e.step(ctx, j.removal, &j.pace); !done {
			return true, err
		}
		j.removal = nil
	}
	if j.lastSweep {
		return e.redigest(ctx, j)
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if stored, err := e.backlogStored(ctx, j); !stored {
		return false, err
	}
	j.removal, j.lastSweep = e.Store.Erased(j.Erasure), true
	return true, nil
}

// redigest takes one round of digests, and finishes the erasure after the last.
func (e *Eraser) redigest(ctx context.Context, j *job) (busy bool, err error) {
	if j.swept.IsZero() {
		ctx, cancel := context.WithTimeout(ctx, queryTimeout)
		defer cancel()
		if j.swept, err = e.Store.Now(ctx); err != nil {
			return false, err
		}
	}
	taken, clean, err := e.Store.DigestShrunk(ctx, j.Tenant, j.swept)
	if !clean {
		return taken > 0, err
	}
	return false, e.finish(ctx, j)
}

func (e *Eraser) backlogStored(ctx context.Context, j *job) (bool, error) {
	now, err := lag.Meter{EventLog: e.eventLog, Store: e.Store}.Backlogs(ctx)
	if err != nil {
		return false, fmt.Errorf("find the end of the log: %w", err)
	}
	if j.backlog == nil {
		j.backlog = now
	}
	for p, then := range j.backlog {
		// The log may have lost its end since.
		if now[p].Lost > 0 || now[p].From.Offset < min(then.End, now[p].End) {
			return false, nil
		}
	}
	return true, nil
}

func (e *Eraser) finish(ctx context.Context, j *job) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if err := errors.Join(e.forgetMarks(ctx), ingeststats.Erase(e.Redis, j.Erasure)); err != nil {
		return err
	}
	if err := e.Store.FinishErasure(ctx, j.ID); err != nil {
		return err
	}
	e.Log.Info("erasure finished", "erasure", j.ID, "scope", j.Scope)
	return nil
}
