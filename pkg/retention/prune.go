package retention

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/export"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/removal"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/scores"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/writer"
)

const stepAttempts = 4

// PruneOptions shape one run.
type PruneOptions struct {
	DryRun bool
	// BuiltInDays, if not 0, is a retention for the built-in project's own tenant, unless that has set one.
	BuiltInDays int
	// Archive, if set, gets every event and score before it is deleted.
	Archive *export.Archive
}

// Summary is what a run did or, if dry, would do. A dry run counts no sessions.
type Summary struct {
	DryRun            bool `json:"dryRun"`
	ExportBeforePrune bool `json:"exportBeforePrune"`
	// Skipped means that another runner had the lock.
	Skipped         bool  `json:"skipped"`
	ProjectsScanned int   `json:"projects_scanned"`
	ProjectsPruned  int   `json:"projects_pruned"`
	EventsDeleted   int64 `json:"events_deleted"`
	SessionsDeleted int64 `json:"sessions_deleted"`
	ExportFailures  int   `json:"export_failures"`
	// OrphanTenants have events in the built-in project, and no retention there.
	OrphanTenants []string `json:"orphan_tenants"`
	// Details has the projects that have a retention: the built-in one once for each tenant that has set one.
	Details []Detail `json:"details"`
}

// Detail is one project's part of a Summary.
type Detail struct {
	Project         string `json:"project_id"`
	Tenant          string `json:"tenant_id"`
	RetentionDays   int    `json:"retention_days"`
	Cutoff          string `json:"cutoff"`
	EventsDeleted   int64  `json:"events_deleted"`
	SessionsDeleted int64  `json:"sessions_deleted"`
	Error           string `json:"error,omitzero"`
	// Export is nil unless the run archives.
	*Export
}

// Prune deletes the events that are past their project's retention. A project
// that fails does not hold up the others. The summary is good with an error too.
func (r Remover) Prune(ctx context.Context, o PruneOptions) (s Summary, err error) {
	s.DryRun, s.ExportBeforePrune = o.DryRun, o.Archive != nil
	if o.DryRun {
		err = r.pruneAll(ctx, o, &s)
		return s, err
	}
	ran, err := r.Store.Exclusively(ctx, store.PruneLock, func(ctx context.Context) error {
		err := r.pruneAll(ctx, o, &s)
		if err := r.forgetKeys(ctx); err != nil && ctx.Err() == nil {
			r.Log.Warn("cannot delete dedupe entries; the server will, once it can", "error", err)
		}
		if err != nil {
			return err
		}
		return r.Store.Vacuum(ctx, s.EventsDeleted)
	})
	s.Skipped = !ran && err == nil
	return s, err
}

func (r Remover) pruneAll(ctx context.Context, o PruneOptions, s *Summary) error {
	projects, err := r.projects(ctx, o)
	if err != nil {
		return err
	}
	s.OrphanTenants, err = reports.New(r.Store).TenantsWithoutProject(ctx)
	if err != nil {
		return err
	}
	var failures []error
	for _, p := range projects {
		s.ProjectsScanned++
		days := retentionDays(p)
		if days == 0 || ctx.Err() != nil {
			continue
		}
		cutoff := time.Now().Add(-time.Duration(days) * 24 * time.Hour).Truncate(time.Millisecond)
		removed, export, err := r.pruneProject(ctx, o, p, cutoff)
		detail := Detail{
			Project: p.ID, Tenant: p.Tenant, RetentionDays: days, Cutoff: eventjson.Timestamp(cutoff),
			EventsDeleted: removed.Events, SessionsDeleted: removed.Sessions, Export: export,
		}
		if export != nil && !export.Exported {
			s.ExportFailures++
		}
		if err != nil {
			detail.Error, failures = err.Error(), append(failures, fmt.Errorf("project %s of tenant %s: %w", p.ID, p.Tenant, err))
		}
		if removed.Events > 0 {
			s.ProjectsPruned++
		}
		s.Details = append(s.Details, detail)
		s.EventsDeleted, s.SessionsDeleted = s.EventsDeleted+removed.Events, s.SessionsDeleted+removed.Sessions
	}
	if ctx.Err() != nil {
		return errors.New("stopped early; the next run goes on from here")
	}
	return errors.Join(failures...)
}

// projects lists every project, and the built-in one again for each other tenant that has a retention in it.
func (r Remover) projects(ctx context.Context, o PruneOptions) ([]settings.Project, error) {
	projects, err := settings.New(r.Store).Projects(ctx)
	if err != nil {
		return nil, err
	}
	days, err := r.builtInDays(ctx, o)
	if err != nil {
		return nil, err
	}
	projects = slices.DeleteFunc(projects, func(p settings.Project) bool { return p.ID == settings.DefaultProject })
	for _, tenant := range slices.Sorted(maps.Keys(days)) {
		projects = append(projects, settings.Project{ID: settings.DefaultProject, Tenant: tenant, RetentionDays: new(days[tenant])})
	}
	return projects, nil
}

// builtInDays has the tenants' retentions in the built-in project. That of its own tenant is there even if it is 0.
func (r Remover) builtInDays(ctx context.Context, o PruneOptions) (map[string]int, error) {
	days, err := settings.New(r.Store).DefaultProjectRetentions(ctx)
	if err != nil {
		return nil, err
	}
	days[settings.DefaultTenant] = cmp.Or(days[settings.DefaultTenant], o.BuiltInDays)
	return days, nil
}

// currentDays reads a project's retention again.
func (r Remover) currentDays(ctx context.Context, o PruneOptions, p settings.Project) (int, error) {
	if p.ID == settings.DefaultProject {
		days, err := r.builtInDays(ctx, o)
		return days[p.Tenant], err
	}
	current, err := settings.New(r.Store).Project(ctx, p.ID)
	return retentionDays(current), err
}

// retentionDays is 0 for a project that keeps its events.
func retentionDays(p settings.Project) int {
	if p.RetentionDays == nil {
		return 0
	}
	return *p.RetentionDays
}

func (r Remover) pruneProject(ctx context.Context, o PruneOptions, p settings.Project, cutoff time.Time) (removed store.Removed, export *Export, err error) {
	project := events.Project{Tenant: p.Tenant, ID: p.ID}
	if o.DryRun {
		removed.Events, err = events.New(r.Store).CountBefore(ctx, project, cutoff)
		return removed, nil, err
	}
	expired := removal.Expired(writer.New(r.Store), project, cutoff)
	if o.Archive != nil {
		export = exportFirst(expired, scores.New(r.Store), o.Archive, p.Tenant)
	}
	err = r.whileDue(ctx, o, p, func() (bool, error) { return r.step(ctx, expired) })
	if err == nil {
		err = r.pruneOrphanScores(ctx, o, p, cutoff, export)
	}
	return expired.Removed, export, err
}

// pruneOrphanScores deletes the scores whose run never came, or had gone already. The others go with their run.
func (r Remover) pruneOrphanScores(ctx context.Context, o PruneOptions, p settings.Project, cutoff time.Time, export *Export) error {
	all, after := scores.New(r.Store), store.Before(store.AllTime.Since)
	return r.whileDue(ctx, o, p, func() (bool, error) {
		return r.Store.Step(ctx, func() (bool, error) {
			ctx, cancel := context.WithTimeout(ctx, removal.StepTimeout)
			defer cancel()
			keys, next, err := all.Orphans(ctx, p.Tenant, p.ID, cutoff, after)
			if err == nil && len(keys) > 0 && export != nil {
				err = export.saveScores(ctx, keys)
			}
			if err == nil && len(keys) > 0 {
				err = all.DeleteOrphans(ctx, keys, cutoff)
			}
			if err != nil || next == nil {
				return false, err
			}
			after = *next
			return true, nil
		})
	})
}

// whileDue takes steps until there are no more. Someone who set too short a retention can stop the loss by raising it.
func (r Remover) whileDue(ctx context.Context, o PruneOptions, p settings.Project, step func() (more bool, err error)) (err error) {
	for more := true; more && err == nil; {
		more, err = backoff.Retry(ctx, func() (bool, error) {
			if days, err := r.currentDays(ctx, o, p); err != nil || days == 0 || days > retentionDays(p) {
				return false, err
			}
			return step()
		}, backoff.WithMaxTries(stepAttempts))
	}
	return err
}
