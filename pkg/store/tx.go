package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// writerName marks a connection for as long as it is inside Write.
const writerName = "aep-append"

// Tx is a transaction whose plans keep to the indexes.
type Tx struct{ pgx.Tx }

// Writers that waited without end on a frozen one could take all of PgBouncer's
// connections, and leave none for reads or for EndStuckWriters.
var (
	beginWrite    = pgx.TxOptions{BeginQuery: `BEGIN; ` + keepToIndexes + `, set_config('lock_timeout', '5s', true), set_config('application_name', '` + writerName + `', true)`}
	beginSnapshot = pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ` + keepToIndexes}
)

// Write commits what work does, unless that fails.
func (s *Store) Write(ctx context.Context, work func(Tx) error) error {
	return pgx.BeginTxFunc(ctx, s.pool, beginWrite, func(tx pgx.Tx) error { return work(Tx{tx}) })
}

// Snapshot lets several reads see the database as it was at the first. They hold a connection, so they must be brief.
func (s *Store) Snapshot(ctx context.Context, read func(Tx) error) error {
	begin, cancel := context.WithTimeout(ctx, ReadTimeout)
	defer cancel()
	tx, err := s.pool.BeginTx(begin, beginSnapshot)
	if err != nil {
		return err
	}
	err = read(Tx{tx})
	end, cancel := context.WithTimeout(ctx, ReadTimeout)
	defer cancel()
	_ = tx.Rollback(end) // failing that, the connection is closed
	return err
}

// Read takes only the time limit from a mode.
func (tx Tx) Read(ctx context.Context, mode ReadMode, sql string, args []any, collect func(pgx.Rows) error) error {
	ctx, cancel := context.WithTimeout(ctx, mode.timeout)
	defer cancel()
	rows, _ := tx.Query(ctx, sql, args...)
	defer rows.Close()
	return collect(rows)
}

// Send runs a batch of statements in one round trip.
func (tx Tx) Send(ctx context.Context, batch *pgx.Batch) error {
	if batch.Len() == 0 {
		return nil
	}
	return tx.SendBatch(ctx, batch).Close()
}

// EndStuckWriters ends transactions of writers whose process has sent nothing
// for longer than timeout, and returns how many. A frozen process would
// otherwise hold its locks for ever: no timeout of Postgres's own interrupts a
// COPY that is waiting for data.
func (s *Store) EndStuckWriters(ctx context.Context, timeout time.Duration) (int, error) {
	var ended int
	err := s.pool.QueryRow(ctx, `
		SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
		WHERE datname = current_database() AND usename = current_user AND application_name = $1
		  AND wait_event = 'ClientRead' AND state_change < now() - $2::interval`,
		writerName, timeout).Scan(&ended)
	return ended, err
}
