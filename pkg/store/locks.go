package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

// Lock is an advisory lock: "aep" in ASCII, and then its number. Each belongs
// to a transaction, since a session's would not hold behind PgBouncer.
type Lock int64

// The jobs that have one runner at a time.
const (
	migrationLock Lock = 0x616570_01 + iota
	FoldLock
	PruneLock
	ErasureLock
)

// A runner that freezes for lockTimeout loses its lock.
const lockHeartbeat, lockTimeout = 5 * time.Second, time.Minute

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
		SELECT WHERE pg_try_advisory_xact_lock(%d)`, lockTimeout.Milliseconds(), lock)).ReadAll()
	if err != nil || results[len(results)-1].CommandTag.RowsAffected() == 0 {
		return false, err
	}

	held, release := context.WithCancel(ctx)
	lost := make(chan error, 1)
	go func() {
		defer release()
		lost <- retry.Every(held, lockHeartbeat, func() error {
			ctx, cancel := context.WithTimeout(ctx, lockTimeout/2)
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
