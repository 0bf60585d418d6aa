package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// QueueStaleKeys notes that events which are not stored may still have dedupe
// entries. The note commits with the deletion, so a process that is killed before
// it reaches Redis leaves the work to another.
func QueueStaleKeys(batch *pgx.Batch, records []*record.Record) {
	byTenant := map[string][]record.Key{}
	for _, r := range records {
		byTenant[r.Tenant] = append(byTenant[r.Tenant], r.Keys()...)
	}
	for tenant, keys := range byTenant {
		batch.Queue(`INSERT INTO stale_marks (tenant, keys) VALUES ($1, $2)`, tenant, keys)
	}
}

// DrainStaleKeys hands forget the keys of all events that were removed before
// the call and whose dedupe entries may remain. Keys that it fails on come again next time.
func (s *Store) DrainStaleKeys(ctx context.Context, forget func(tenant string, keys []record.Key) error) error {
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
