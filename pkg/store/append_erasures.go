package store

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// erasuresInForce asks whether any erasure is later than $3, and whether any is
// unfinished. Nearly always none is, and a batch pays for no more than that.
const erasuresInForce = `
	coalesce((SELECT max(cutoff) FROM erasures) > $3, false),
	(SELECT min(cutoff) FROM erasures WHERE finished_at IS NULL) IS NOT NULL`

func firstArrival(rows []*eventRow) time.Time {
	first := AllTime.Until
	for _, r := range rows {
		if r.Received.Before(first) {
			first = r.Received
		}
	}
	return first
}

func addErasures(ctx context.Context, tx pgx.Tx, erasures []record.Erasure) error {
	batch := &pgx.Batch{}
	for _, e := range slices.SortedFunc(slices.Values(erasures), func(a, b record.Erasure) int { return bytes.Compare(a.ID[:], b.ID[:]) }) {
		batch.Queue(insertErasure, erasureValues(e)...)
	}
	return tx.SendBatch(ctx, batch).Close()
}

// withoutErased drops the rows that arrived before an erasure of their session, workflow or tenant.
func withoutErased(ctx context.Context, tx pgx.Tx, rows []*eventRow) ([]*eventRow, error) {
	isErased, err := findErased(ctx, tx.Query, Column(rows, func(row *eventRow) *record.Record { return row.Record }))
	if err != nil {
		return nil, err
	}
	var erased []*eventRow
	rows = slices.DeleteFunc(rows, func(row *eventRow) bool {
		if isErased[row.Record] {
			erased = append(erased, row)
		}
		return isErased[row.Record]
	})
	batch := &pgx.Batch{}
	queueStaleMarks(batch, erased)
	return rows, tx.SendBatch(ctx, batch).Close()
}

// condemnedError means that records of a batch have stored copies which an
// erasure is about to delete. Dropping them as duplicates would lose both.
type condemnedError struct {
	erasure record.Erasure
	keys    []record.Key
}

func (*condemnedError) Error() string { return "stored copies are being erased" }

// checkCopies returns a *condemnedError for one erasure that has such copies, if any has.
func checkCopies(ctx context.Context, tx pgx.Tx, rows []*eventRow) error {
	var c condemnedError
	found, _ := tx.Query(ctx, `
		SELECT x.id, x.scope, x.tenant, x.subject, x.cutoff, array_agg(DISTINCT e.key)
		FROM unnest($1::uuid[], $2::uuid[]) r (k, o), LATERAL (
			(SELECT * FROM events WHERE key = k LIMIT 1) UNION ALL (SELECT * FROM events WHERE operation = o LIMIT 1)
		) e, erasures x
		WHERE x.finished_at IS NULL AND x.tenant = e.tenant AND e.received_at < x.cutoff
			AND (x.scope = $3 OR x.key IN (e.session_key, e.trace_key))
		GROUP BY x.id LIMIT 1`,
		Column(rows, func(row *eventRow) record.Key { return row.key }),
		Column(rows, func(row *eventRow) record.Key { return row.operation }), record.ScopeTenant)
	e := &c.erasure
	if _, err := pgx.ForEachRow(found, []any{&e.ID, &e.Scope, &e.Tenant, &e.Subject, &e.Cutoff, &c.keys}, func() error { return nil }); err != nil || c.keys == nil {
		return err
	}
	return &c
}

// removeCopies deletes ahead of their erasure the copies that stand in a batch's way.
func (s *Store) removeCopies(ctx context.Context, c *condemnedError) (err error) {
	// The batch that brought the erasure may be the one that was rolled back.
	err = s.AddErasure(ctx, c.erasure)
	for removal, done := s.only(c.keys, c.erasure), false; !done && err == nil; {
		done, err = removal.Step(ctx)
	}
	return err
}
