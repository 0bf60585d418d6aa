package events

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// QueueInsert stores a block.
func QueueInsert(batch *pgx.Batch, b *Packed) {
	first := b.Events[0]
	times, arrivals := store.Window{Since: first.Time, Until: first.Time}, store.Window{Since: first.Received, Until: first.Received}
	firstSeq, lastSeq := first.Seq, first.Seq
	for _, e := range b.Events {
		times, arrivals = including(times, e.Time), including(arrivals, e.Received)
		firstSeq, lastSeq = min(firstSeq, e.Seq), max(lastSeq, e.Seq)
	}
	batch.Queue(`
		INSERT INTO blocks (id, first_time, last_time, first_seq, last_seq, first_received, last_received, event_count, bytes, loose, tenant, project, terms, hashes, data)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)`,
		b.ID, times.Since, times.Until, firstSeq, lastSeq, arrivals.Since, arrivals.Until, len(b.Events), b.bytes, b.Loose,
		first.Tenant, first.Project, b.filter, b.hashes, b.data)
}

func including(w store.Window, to time.Time) store.Window {
	if to.Before(w.Since) {
		w.Since = to
	}
	if to.After(w.Until) {
		w.Until = to
	}
	return w
}

// Delete removes blocks within a transaction, or returns ErrMoved. Their objects are left for DeleteObjects, also
// those that only may exist: an upload can succeed and its record be lost, to a kill or a restore of Postgres.
func (s *Store) Delete(ctx context.Context, tx store.Tx, ids []int64) error {
	movedBy := store.AllTime.Since
	if objects := s.db.Objects(); objects != nil {
		movedBy = time.Now().Add(-objects.After)
	}
	var deleted int
	err := tx.QueryRow(ctx, `
		WITH gone AS (
			DELETE FROM blocks WHERE id = ANY ($1) RETURNING id, tenant, id > 0 AND (data IS NULL OR last_received <= $2) AS may_have_object
		), noted AS (
			INSERT INTO stale_objects (id, tenant) SELECT id, tenant FROM gone WHERE may_have_object
		)
		SELECT count(*) FROM gone`, ids, movedBy).Scan(&deleted)
	if err == nil && deleted < len(ids) {
		return ErrMoved
	}
	return err
}
