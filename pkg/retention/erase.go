package retention

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/lag"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/ingeststats"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/release1"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/removal"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/scores"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/writer"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

const (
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
		Cutoff: time.Now().Add(record.ClockSkew).Truncate(time.Millisecond),
	}
	if err := retry.Sleep(ctx, 2*record.ClockSkew); err != nil {
		return erasure.ID, err
	}
	// The log comes first: it is what survives a restore of Postgres.
	for _, write := range []func(context.Context, record.Erasure) error{e.eventLog.AppendErasure, e.Store.AddErasure} {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		err := write(ctx, erasure)
		cancel()
		if err != nil {
			return erasure.ID, err
		}
	}
	select {
	case e.wake <- struct{}{}:
	default:
	}
	return erasure.ID, nil
}

// Run finishes erasures until ctx ends. It also deletes the dedupe entries that a killed prune left.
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
		_ = e.forgetKeys(ctx) // they stay on the list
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
	removal *removal.Removal
	// backlog is that of when the erasure had been recorded.
	backlog   lag.Barrier
	lastSweep bool
	// swept is when the last sweep ended, by Postgres's clock.
	swept time.Time
	// failed is when it last did, so that it holds up no other.
	failed time.Time
}

func (e *Eraser) newJob(erasure record.Erasure) *job {
	j := &job{Erasure: erasure, removal: removal.Erased(writer.New(e.Store), erasure)}
	j.backlog.Meter = lag.Meter{EventLog: e.eventLog, Store: e.Store}
	return j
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
				j = e.newJob(erasure.Erasure)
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

// advance sweeps the store, waits for the backlog, sweeps again, and waits until no copy
// is left. The second sweep is for a batch that was being stored as the erasure was recorded;
// every later batch drops the erased events itself. It reports whether the next step can follow without a wait.
func (e *Eraser) advance(ctx context.Context, j *job) (busy bool, err error) {
	if j.removal != nil {
		if more, err := e.step(ctx, j.removal); more || err != nil {
			return true, err
		}
		if more, err := e.eraseScores(ctx, j); more || err != nil {
			return true, err
		}
		j.removal = nil
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if j.lastSweep {
		if left, err := e.copiesLeft(ctx, j); left || err != nil {
			return false, err
		}
		return false, e.finish(ctx, j)
	}
	if stored, err := j.backlog.Passed(ctx); !stored {
		return false, err
	}
	if j.Scope == record.ScopeUser { // what still comes from before it is a dead letter or a replay
		if err := e.Store.AddErasedParts(ctx, j.Erasure, []record.Key{j.Key()}); err != nil {
			return false, err
		}
	}
	j.removal, j.lastSweep = removal.Erased(writer.New(e.Store), j.Erasure), true
	return true, nil
}

func (e *Eraser) eraseScores(ctx context.Context, j *job) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return scores.New(e.Store).Erase(ctx, j.Erasure, j.lastSweep)
}

// copiesLeft reports whether erased events may remain where only a consumer deletes them: in the object store, or in the first release's tables.
func (e *Eraser) copiesLeft(ctx context.Context, j *job) (left bool, err error) {
	if j.swept.IsZero() {
		j.swept, err = e.Store.Now(ctx)
		if err != nil {
			return true, err
		}
	}
	if left, err := release1.Remains(ctx, e.Store); left || err != nil {
		return true, err
	}
	return events.New(e.Store).AnyStaleObject(ctx, j.Tenant, j.swept)
}

func (e *Eraser) finish(ctx context.Context, j *job) error {
	parts := func(runs []record.Key) (map[record.Key]bool, error) { return e.Store.ErasedParts(ctx, j.ID, runs) }
	if err := errors.Join(reports.New(e.Store).FoldTenant(ctx, j.Tenant), e.forgetKeys(ctx), ingeststats.Erase(e.Redis, j.Erasure, parts)); err != nil {
		return err
	}
	if err := e.Store.FinishErasure(ctx, j.ID); err != nil {
		return err
	}
	e.Log.Info("erasure finished", "erasure", j.ID, "scope", j.Scope)
	return nil
}
