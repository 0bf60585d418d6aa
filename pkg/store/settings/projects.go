package settings

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// DefaultProject holds the keys that name no project, of any tenant. So it has no limits
// of its own, and cannot be changed. Each tenant may have a retention in it.
const DefaultProject = "default"

// DefaultTenant is the tenant that DefaultProject is listed under.
const DefaultTenant = "default"

// Reasons why a project cannot be changed or deleted.
var (
	ErrBuiltInProject = errors.New("the built-in project cannot be changed")
	ErrProjectHasKeys = errors.New("the project has keys that are not revoked")
)

// Project is a set of one tenant's keys, with the limits on their events. Nil is no limit.
type Project struct {
	ID, Tenant, Name string
	Tier             *string
	EventQuota       *int
	// RetentionDays also keeps events for ever if it is 0.
	RetentionDays        *int
	EventsPerSecond      *int
	CreatedAt, UpdatedAt time.Time
	// DeletedAt is set on a project that is kept only so that its events are still pruned.
	DeletedAt *time.Time
}

const projectColumns = `id, tenant, name, tier, event_quota, retention_days, events_per_second, created_at, updated_at, deleted_at`

// CreateProject stores a project and returns it with its times.
func (s *Store) CreateProject(ctx context.Context, p Project) (Project, error) {
	return store.OneRow[Project](s.pool.Query(ctx, `
		INSERT INTO projects (`+projectColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, DEFAULT, DEFAULT, NULL)
		RETURNING `+projectColumns,
		p.ID, p.Tenant, p.Name, p.Tier, p.EventQuota, p.RetentionDays, p.EventsPerSecond))
}

// UpdateProject stores the name, tier and limits that change leaves, unless it fails.
func (s *Store) UpdateProject(ctx context.Context, id string, change func(*Project) error) (p Project, err error) {
	if id == DefaultProject {
		return p, ErrBuiltInProject
	}
	err = s.change(ctx, func(tx pgx.Tx) error {
		p, err = store.OneRow[Project](tx.Query(ctx, `SELECT `+projectColumns+` FROM projects WHERE id = $1 AND deleted_at IS NULL`, id))
		if err != nil {
			return err
		}
		if err := change(&p); err != nil {
			return err
		}
		p, err = store.OneRow[Project](tx.Query(ctx, `
			UPDATE projects SET name = $2, tier = $3, event_quota = $4, retention_days = $5, events_per_second = $6, updated_at = now()
			WHERE id = $1 RETURNING `+projectColumns,
			id, p.Name, p.Tier, p.EventQuota, p.RetentionDays, p.EventsPerSecond))
		return err
	})
	return p, err
}

// DeleteProject marks a project as deleted and drops its redaction rules. Its events stay.
func (s *Store) DeleteProject(ctx context.Context, id string) error {
	if id == DefaultProject {
		return ErrBuiltInProject
	}
	return s.change(ctx, func(tx pgx.Tx) error {
		var hasKeys bool
		err := tx.QueryRow(ctx, `
			UPDATE projects SET deleted_at = now() WHERE id = $1 AND deleted_at IS NULL
			RETURNING EXISTS (SELECT FROM api_keys WHERE project = $1 AND revoked_at IS NULL)`, id).Scan(&hasKeys)
		switch {
		case errors.Is(err, pgx.ErrNoRows):
			return store.ErrNotFound
		case err != nil:
			return err
		case hasKeys:
			return ErrProjectHasKeys
		}
		_, err = tx.Exec(ctx, `DELETE FROM redaction_rules WHERE project = $1`, id)
		return err
	})
}

// Project returns one project, even a deleted one, or ErrNotFound.
func (s *Store) Project(ctx context.Context, id string) (Project, error) {
	return store.OneRow[Project](s.pool.Query(ctx, `SELECT `+projectColumns+` FROM projects WHERE id = $1`, id))
}

// Projects lists every project, deleted ones too, newest first.
func (s *Store) Projects(ctx context.Context) ([]Project, error) {
	rows, _ := s.pool.Query(ctx, `SELECT `+projectColumns+` FROM projects ORDER BY created_at DESC, id`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Project])
}

// Senders is the tenant whose events the project holds, which for DefaultProject is record.AllTenants.
func (p *Project) Senders() string {
	if p.ID == DefaultProject {
		return record.AllTenants
	}
	return p.Tenant
}
