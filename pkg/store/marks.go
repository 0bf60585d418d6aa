package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// queueStaleMarks notes that rows which are not stored may still have dedupe
// marks. The note commits with the deletion, so a process that is killed before
// it reaches Redis leaves the work to another.
func queueStaleMarks(batch *pgx.Batch, rows []*eventRow) {
	byTenant := map[string][]record.Key{}
	for _, row := range rows {
		byTenant[row.Tenant] = append(byTenant[row.Tenant], row.key)
		if row.hasOperation {
			byTenant[row.Tenant] = append(byTenant[row.Tenant], row.operation)
		}
	}
	for tenant, keys := range byTenant {
		batch.Queue(`INSERT INTO stale_marks (tenant, keys) VALUES ($1, $2)`, tenant, keys)
	}
}

// DrainStaleMarks hands forget the keys of all events that were removed before
// the call and whose marks may remain. Keys that it fails on come again next time.
func (s *Store) DrainStaleMarks(ctx context.Context, forget func(tenant string, keys []record.Key) error) error {
	var newest *int64
	if err := s.pool.QueryRow(ctx, `SELECT max(id) FROM stale_marks`).Scan(&newest); err != nil || newest == nil {
		return err
	}
	for {
		var id int64
		var tenant string
		var keys []record.Key
		err := s.pool.QueryRow(ctx, `SELECT id, tenant, keys FROM stale_marks WHERE id <= $1 ORDER BY id LIMIT 1`, newest).Scan(&id, &tenant, &keys)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		if err := forget(tenant, keys); err != nil {
			return err
		}
		if _, err := s.pool.Exec(ctx, `DELETE FROM stale_marks WHERE id = $1`, id); err != nil {
			return err
		}
	}
}
