package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// DefaultProject holds the keys that name no project, of any tenant. So it has
// no limits, and cannot be changed.
const DefaultProject = "default"

// ErrBuiltInProject refuses a change to DefaultProject.
var ErrBuiltInProject = errors.New("the built-in project cannot be changed")

// Project is a set of one tenant's keys, with the limits on their events. Nil is no limit.
type Project struct {
	ID, Tenant, Name string
	Tier             *string
	EventQuota       *int
	// RetentionDays also keeps events for ever if it is 0.
	RetentionDays        *int
	EventsPerSecond      *int
	CreatedAt, UpdatedAt time.Time
}

const projectColumns = `id, tenant, name, tier, event_quota, retention_days, events_per_second, created_at, updated_at`

// CreateProject stores a project and returns it with its times.
func (s *Store) CreateProject(ctx context.Context, p Project) (Project, error) {
	return oneRow[Project](s.pool.Query(ctx, `
		INSERT INTO projects (`+projectColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, DEFAULT, DEFAULT)
		RETURNING `+projectColumns,
		p.ID, p.Tenant, p.Name, p.Tier, p.EventQuota, p.RetentionDays, p.EventsPerSecond))
}

// UpdateProject stores the name, tier and limits that change leaves, unless it fails.
func (s *Store) UpdateProject(ctx context.Context, id string, change func(*Project) error) (p Project, err error) {
	if id == DefaultProject {
		return p, ErrBuiltInProject
	}
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		// NO KEY lets a key of the project be made meanwhile, which holds settings_version.
		if p, err = oneRow[Project](tx.Query(ctx, `SELECT `+projectColumns+` FROM projects WHERE id = $1 FOR NO KEY UPDATE`, id)); err != nil {
			return err
		}
		if err := change(&p); err != nil {
			return err
		}
		p, err = oneRow[Project](tx.Query(ctx, `
			UPDATE projects SET name = $2, tier = $3, event_quota = $4, retention_days = $5, events_per_second = $6, updated_at = now()
			WHERE id = $1 RETURNING `+projectColumns,
			id, p.Name, p.Tier, p.EventQuota, p.RetentionDays, p.EventsPerSecond))
		return err
	})
	return p, err
}

// Project returns one project, or ErrNotFound.
func (s *Store) Project(ctx context.Context, id string) (Project, error) {
	return oneRow[Project](s.pool.Query(ctx, `SELECT `+projectColumns+` FROM projects WHERE id = $1`, id))
}

// Projects lists every project, newest first.
func (s *Store) Projects(ctx context.Context) ([]Project, error) {
	rows, _ := s.pool.Query(ctx, `SELECT `+projectColumns+` FROM projects ORDER BY created_at DESC, id`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Project])
}

// oneRow takes the results of Query, whose error the rows repeat, and returns ErrNotFound if there is no row.
func oneRow[T any](rows pgx.Rows, _ error) (T, error) {
	value, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[T])
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNotFound
	}
	return value, err
}

// ProjectEvents counts a project's stored events. For DefaultProject those are of every tenant.
func (s *Store) ProjectEvents(ctx context.Context, p *Project) (n int, err error) {
	query, args := `SELECT coalesce(sum(n), 0)::bigint FROM totals WHERE project = $1`, []any{p.ID}
	if p.ID != DefaultProject {
		query, args = query+` AND tenant = $2`, append(args, p.Tenant)
	}
	err = s.pool.QueryRow(ctx, query, args...).Scan(&n)
	return n, err
}
