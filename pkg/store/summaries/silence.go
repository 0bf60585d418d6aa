package summaries

import (
	"context"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// Settled is a session whose alert has come due.
type Settled struct {
	Tenant, SessionID string
	Status            run.Status
	Alert             Alert
}

// Settle gives up to limit summaries that were due by a time the status that their silence means. It
// returns how many it took, and those with an alert, which the caller must queue in the same transaction.
// It calls count with each run's figures: as they were with -1, and as they are with 1. One that is stale waits until it has been read again.
func Settle(ctx context.Context, tx store.Tx, by time.Time, limit int, count func(Figures, int64)) (taken int, alerts []Settled, err error) {
	var s Summary
	var was run.Status
	selected, fields := s.selection([]Part{partFigures, "trace_id session_id"})
	fields = append(fields, (*statusCode)(&was), (*someKey)(&s.Alert.Key), (*someNumber)(&s.Alert.Seq))
	err = store.ReadEach(ctx, tx, store.Survey, `
		WITH due AS MATERIALIZED (
			SELECT ctid AS place, status AS was, alert_key, alert_seq FROM summaries WHERE due_at <= $1 AND NOT stale ORDER BY due_at LIMIT $2 FOR UPDATE SKIP LOCKED
		)
		UPDATE summaries s SET status = CASE status WHEN $3 THEN if_silent ELSE status END, due_at = NULL, alert_key = NULL, alert_seq = NULL
		FROM due WHERE s.ctid = due.place RETURNING `+selected+`, was, due.alert_key, due.alert_seq`,
		[]any{by, limit, codeOf(run.Running)}, fields, func() error {
			taken++
			if s.Alert != (Alert{}) && s.Alert != Muted {
				alerts = append(alerts, Settled{s.Tenant, s.SessionID, s.Reading.Status, s.Alert})
			}
			if figures := s.Figures(); figures.Status != was {
				count(figures, 1)
				figures.Status = was
				count(figures, -1)
			}
			return nil
		})
	return taken, alerts, err
}

// AnyDue reports whether Settle would find anything to do by a time.
func (s *Store) AnyDue(ctx context.Context, by time.Time) (bool, error) {
	found, err := store.ReadAll(ctx, s.db, store.Lookup, `SELECT true FROM summaries WHERE due_at <= $1 AND NOT stale ORDER BY due_at LIMIT 1`, []any{by}, store.Only[bool])
	return len(found) > 0, err
}
