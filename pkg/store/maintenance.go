package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

// Lock is an advisory lock: "aep" in ASCII, and then its number. Each belongs
// to a transaction, since a session's would not hold behind PgBouncer.
type Lock int64

// The jobs that have one runner at a time.
const (
	migrationLock Lock = 0x616570_01 + iota
	RemovalLock
	PruneLock
	ErasureLock
)

// A runner that freezes for lockPatience loses its lock.
const lockHeartbeat, lockPatience = 5 * time.Second, time.Minute

// Exclusively runs job, unless another process holds the lock. The job's context
// ends if the lock is lost. A process that is killed loses it at once.
func (s *Store) Exclusively(ctx context.Context, lock Lock, job func(context.Context) error) (ran bool, err error) {
	// A connection of its own leaves the whole pool to the job.
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return false, err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_, _ = conn.Exec(ctx, `ROLLBACK`) // frees the lock before we return, which hanging up would not
		_ = conn.Close(ctx)
	}()
	// The transaction writes nothing, and the simple protocol leaves it no
	// snapshot between statements, so it does not hold back vacuum.
	results, err := conn.PgConn().Exec(ctx, fmt.Sprintf(`
		BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = %d;
		SELECT WHERE pg_try_advisory_xact_lock(%d)`, lockPatience.Milliseconds(), lock)).ReadAll()
	if err != nil || results[len(results)-1].CommandTag.RowsAffected() == 0 {
		return false, err
	}

	held, release := context.WithCancel(ctx)
	lost := make(chan error, 1)
	go func() {
		defer release()
		lost <- retry.Every(held, lockHeartbeat, func() error {
			ctx, cancel := context.WithTimeout(ctx, lockPatience/2)
			defer cancel()
			return conn.Ping(ctx)
		})
	}()
	err = job(held)
	release()
	if cause := <-lost; cause != nil && err != nil {
		err = fmt.Errorf("lost the lock: %w", cause)
	}
	return true, err
}

// Vacuum makes the space of removed events reusable at once, if they are enough
// to be worth reading every index for. Autovacuum sees to fewer. It takes no
// lock that blocks a read or a write, and no right but owning the tables.
func (s *Store) Vacuum(ctx context.Context, removed int64) error {
	var left int64
	err := s.pool.QueryRow(ctx, `SELECT coalesce(sum(n), 0)::bigint FROM totals WHERE project <> ''`).Scan(&left)
	if err != nil || removed <= left/10 {
		return err
	}
	if err := s.awaitOlderTransactions(ctx); err != nil {
		return err
	}
	return s.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		// It pauses as autovacuum does. The setting bears on nothing but VACUUM and ANALYZE.
		if _, err := conn.Exec(ctx, `SET vacuum_cost_delay = '2ms'`); err != nil {
			return err
		}
		_, err := conn.Exec(ctx, `VACUUM (TRUNCATE false, PARALLEL 0) events, sessions, workflows, workflow_sessions, stale_marks`)
		return err
	})
}

// TenantsWithoutProject lists the other tenants that have events in DefaultProject.
func (s *Store) TenantsWithoutProject(ctx context.Context) ([]string, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT t.tenant FROM totals t JOIN projects p ON p.id = t.project AND p.tenant <> t.tenant
		GROUP BY 1 HAVING sum(n) > 0 ORDER BY 1`)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

const vacuumPatience = 30 * time.Second

// awaitOlderTransactions waits, for vacuumPatience at most, until nothing that
// began before the call is running. Until then a vacuum would keep the deleted rows.
func (s *Store) awaitOlderTransactions(ctx context.Context) error {
	var now string
	if err := s.pool.QueryRow(ctx, `SELECT pg_snapshot_xmax(pg_current_snapshot())::xid::text`).Scan(&now); err != nil {
		return err
	}
	for deadline := time.Now().Add(vacuumPatience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		// A write in any database holds back every new snapshot.
		var older bool
		if err := s.pool.QueryRow(ctx, `
			SELECT EXISTS (SELECT FROM pg_stat_activity WHERE age(backend_xid) > age($1::text::xid)
				OR datname = current_database() AND age(backend_xmin) > age($1::text::xid))`, now).Scan(&older); err != nil || !older {
			return err
		}
	}
	return nil
}

// writerName marks a connection for as long as it is inside Append or a step of a Removal.
const writerName = "aep-append"

// EndStuckWriters ends transactions of writers whose process has sent nothing
// for longer than patience, and returns how many. A frozen process would
// otherwise hold its locks for ever: no timeout of Postgres's own interrupts a
// COPY that is waiting for data.
func (s *Store) EndStuckWriters(ctx context.Context, patience time.Duration) (int, error) {
	var ended int
	err := s.pool.QueryRow(ctx, `
		SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
		WHERE datname = current_database() AND usename = current_user AND application_name = $1
		  AND wait_event = 'ClientRead' AND state_change < now() - $2::interval`,
		writerName, patience).Scan(&ended)
	return ended, err
}
