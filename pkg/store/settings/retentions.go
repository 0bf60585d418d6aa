package settings

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// DefaultProjectRetentions returns the days of each tenant that has a retention in DefaultProject.
func (s *Store) DefaultProjectRetentions(ctx context.Context) (map[string]int, error) {
	all := map[string]int{}
	var tenant string
	var days int
	rows, _ := s.pool.Query(ctx, `SELECT tenant, days FROM default_project_retentions`)
	_, err := pgx.ForEachRow(rows, []any{&tenant, &days}, func() error {
		all[tenant] = days
		return nil
	})
	return all, err
}

// SetDefaultProjectRetention sets how long a tenant's events in DefaultProject are kept. 0 is for ever.
func (s *Store) SetDefaultProjectRetention(ctx context.Context, tenant string, days int) error {
	if days == 0 {
		_, err := s.pool.Exec(ctx, `DELETE FROM default_project_retentions WHERE tenant = $1`, tenant)
		return err
	}
	_, err := s.pool.Exec(ctx, `
		INSERT INTO default_project_retentions VALUES ($1, $2) ON CONFLICT (tenant) DO UPDATE SET days = excluded.days`, tenant, days)
	return err
}
