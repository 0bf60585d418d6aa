package summaries

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// repricedRows keeps a step's locks to some tens of milliseconds.
const repricedRows = 1000

// Reprice brings the stored cost of some runs up to the store's prices, if those have changed, and reports whether there are more.
func Reprice(ctx context.Context, db *store.Store) (more bool, err error) {
	const toDo = `SELECT CASE WHEN version = $1 THEN next_key END FROM repricing WHERE version <> $1 OR next_key IS NOT NULL`
	version := []any{db.Prices.Version}
	fields := func(key *record.Key) []any { return []any{(*someKey)(key)} }
	if due, err := store.ReadAll(ctx, db, store.Lookup, toDo, version, fields); err != nil || len(due) == 0 {
		return false, err
	}
	err = db.Write(ctx, func(tx store.Tx) error {
		from, err := store.ReadAll(ctx, tx, store.Lookup, toDo+` FOR UPDATE SKIP LOCKED`, version, fields)
		if err != nil || len(from) == 0 {
			return err
		}
		next, err := reprice(ctx, tx, db.Prices, from[0])
		if err != nil {
			return err
		}
		more = next != record.Key{}
		_, err = tx.Exec(ctx, `UPDATE repricing SET version = $1, next_key = $2`, db.Prices.Version, someKey(next))
		return err
	})
	return more, err
}

// reprice returns the key to go on from, or zero. It locks rows as a writer does.
func reprice(ctx context.Context, tx store.Tx, prices *usage.Prices, from record.Key) (next record.Key, err error) {
	rows, err := store.ReadAll(ctx, tx, store.Survey, `SELECT trace_key, usage, cost FROM summaries WHERE trace_key >= $1 ORDER BY trace_key LIMIT $2`,
		[]any{from, repricedRows + 1}, func(s *Summary) []any {
			return []any{(*someKey)(&s.TraceKey), (*storedTally)(&s.Reading.Usage), (*someNumber)(&s.Cost)}
		})
	if err != nil {
		return next, err
	}
	var outdated []Pair
	for i := range rows {
		if i == repricedRows {
			next = rows[i].TraceKey
		} else if _, cost := prices.Sum(rows[i].Reading.Usage); cost != rows[i].Cost {
			outdated = append(outdated, Pair{Trace: rows[i].TraceKey})
		}
	}
	var locked []*Summary
	lock, save := &pgx.Batch{}, &pgx.Batch{}
	QueueLock(lock, outdated, func(s *Summary) {
		_, s.Cost = prices.Sum(s.Reading.Usage)
		locked = append(locked, s)
	})
	if err := tx.Send(ctx, lock); err != nil {
		return next, err
	}
	if err := QueueSave(ctx, tx, save, locked); err != nil {
		return next, err
	}
	return next, tx.Send(ctx, save)
}
