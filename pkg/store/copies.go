package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// FirstCopies returns, for each record, the id of the stored event that it is a
// duplicate of, or "".
func (s *Store) FirstCopies(ctx context.Context, records []*record.Record) ([]string, error) {
	keys, operations := make([]record.Key, len(records)), make([]record.Key, len(records))
	for i, r := range records {
		keys[i] = record.EventKey(r.Tenant, r.ID)
		operations[i], _ = r.OperationKey()
	}
	rows, _ := s.pool.Query(ctx, `
		SELECT i, body FROM unnest($1::uuid[], $2::uuid[]) WITH ORDINALITY r (k, o, i), LATERAL (
			SELECT NULL AS body FROM events WHERE key = k UNION ALL SELECT body FROM events WHERE operation = o LIMIT 1
		) e`, keys, operations)
	ids := make([]string, len(records))
	var place int
	var body eventJSON
	_, err := pgx.ForEachRow(rows, []any{&place, &body}, func() error {
		if ids[place-1] = records[place-1].ID; len(body) > 0 {
			ids[place-1] = body.header().ID
		}
		return nil
	})
	return ids, err
}
