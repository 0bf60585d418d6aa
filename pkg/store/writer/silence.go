package writer

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/outbox"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// A failure is told only after a short silence, so that the end of a batch does not part it from the retry
// that follows. Where the failed span's parent is remote, that may report here too, after an exporter's delay.
const failureGrace, remoteFailureGrace = time.Second, time.Minute

// settle says what becomes of a row that has just been read if nothing more arrives: its status, and its alert.
func (c *change) settle(r *row, read *run.Run) {
	outcome := &r.Reading.Outcome
	// One that had settled, and is only being read again, raises no alert.
	live := r.heard || !r.DueAt.IsZero()
	// Nor does history, unless it adds to a session that had one coming.
	muted := !r.heardNews && (r.Alert == summaries.Muted || r.heard && r.Alert == summaries.Alert{})
	if r.Alert != (summaries.Alert{}) && r.Alert != summaries.Muted && r.was.Final() == run.Failed { // which has not been sent
		r.FailedSeq = 0
	}
	r.DueAt, r.Alert = time.Time{}, summaries.Alert{}
	if !live {
		outcome.Status = outcome.After(c.now.Sub(r.Heard))
	}
	if outcome.Status == run.Running {
		r.DueAt = r.Heard.Add(outcome.Silence)
		if muted {
			r.Alert = summaries.Muted
		}
	}
	if r.Is()&summaries.Session == 0 || r.Stale {
		return
	}
	switch outcome.Final() {
	case run.Failed:
		cause, end := read.FailedBy()
		if live && !muted && end.Seq != r.FailedSeq && c.wanted.Has(r.Tenant, outbox.SessionFailed) {
			r.alert(cause)
			r.DueAt = cmp.Or(r.DueAt, r.Heard.Add(graceAfter(end)))
		}
		r.FailedSeq = end.Seq
	case run.Stalled:
		if live && !muted && c.wanted.Has(r.Tenant, outbox.SessionStalled) {
			r.alert(read.Entries[len(read.Entries)-1].Event)
		}
	}
}

func (r *row) alert(by *facts.Event) {
	r.Alert = summaries.Alert{Key: record.EventKey(r.Tenant, by.ID), Seq: by.Seq}
}

func graceAfter(end *facts.Event) time.Duration {
	if end.Outermost {
		return remoteFailureGrace
	}
	return failureGrace
}

// settledRows is how many one step of Settle takes.
const settledRows = 1000

// Settle gives some of the sessions and runs that were due by a time the status that their silence means, queues
// their alerts, and reports whether there may be more. All that had arrived by that time must be stored.
func (w *Writer) Settle(ctx context.Context, by time.Time) (more bool, err error) {
	err = w.db.Write(ctx, func(tx store.Tx) error {
		var sums reports.Changes
		taken, alerts, err := summaries.Settle(ctx, tx, by, settledRows, sums.CountRun)
		if err != nil {
			return err
		}
		more = taken == settledRows
		batch := &pgx.Batch{}
		if err := outbox.New(w.db).QueueSettled(ctx, tx, batch, alerts); err != nil {
			return err
		}
		sums.Queue(batch)
		return tx.Send(ctx, batch)
	})
	return more, err
}
