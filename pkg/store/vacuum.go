package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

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
		_, err := conn.Exec(ctx, `VACUUM (TRUNCATE false, PARALLEL 0) blocks, summaries, members, stale_marks`)
		return err
	})
}

const vacuumTimeout = 30 * time.Second

// awaitOlderTransactions waits, for vacuumTimeout at most, until nothing that
// began before the call is running. Until then a vacuum would keep the deleted rows.
func (s *Store) awaitOlderTransactions(ctx context.Context) error {
	var now string
	if err := s.pool.QueryRow(ctx, `SELECT pg_snapshot_xmax(pg_current_snapshot())::xid::text`).Scan(&now); err != nil {
		return err
	}
	for deadline := time.Now().Add(vacuumTimeout); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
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
