// Package alerts owns alert rules: what one means, when it fires and clears, and what it then says.
//
// A check reads outside any transaction. It then moves the rule's state, and queues what there is to tell, in one
// transaction that counts only if the rule is still as it was read. So any number of processes may check, or die at any point.
package alerts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/failures"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/query"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// MaxRules is how many a tenant may have.
const MaxRules = 1000

// ErrTooMany means that the tenant has MaxRules already.
var ErrTooMany = errors.New("too many alert rules")

// Store keeps and checks rules.
type Store struct {
	primary   *store.Store
	queries   *query.Store
	failures  *failures.Store
	summaries *summaries.Store
}

// New returns the alerts of a database. Rules are kept in the primary. Runs are read from reads, which may be its replica unless rules are to be checked.
func New(primary, reads *store.Store, prices *usage.Prices) *Store {
	return &Store{primary, query.New(reads, prices), failures.New(primary, reads), summaries.New(reads)}
}

// stored is a row of alerts.
type stored struct {
	id, tenant           string
	version              int64
	createdAt, updatedAt time.Time
	*Rule
	state state
}

const columns = `id, tenant, version, created_at, updated_at, rule, state`

func read(ctx context.Context, db store.Reader, sql string, args ...any) ([]*stored, error) {
	type row struct {
		stored
		ruleJSON, stateJSON string
	}
	rows, err := store.ReadAll(ctx, db, store.Lookup, sql, args, func(r *row) []any {
		return []any{&r.id, &r.tenant, &r.version, &r.createdAt, &r.updatedAt, &r.ruleJSON, &r.stateJSON}
	})
	if err != nil {
		return nil, err
	}
	all := make([]*stored, len(rows))
	for i, r := range rows {
		var given aep.AlertRule
		err = errors.Join(json.Unmarshal([]byte(r.ruleJSON), &given), json.Unmarshal([]byte(r.stateJSON), &r.state))
		if err == nil {
			r.Rule, err = Compile(given)
		}
		if err != nil {
			return nil, fmt.Errorf("read the alert %s: %w", r.id, err)
		}
		all[i] = &r.stored
	}
	return all, nil
}

func readOne(ctx context.Context, db store.Reader, sql string, args ...any) (*stored, error) {
	found, err := read(ctx, db, sql, args...)
	if err == nil && len(found) == 0 {
		err = store.ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

// shown returns a rule as callers see it. It is zero for nil.
func (a *stored) shown() aep.Alert {
	if a == nil {
		return aep.Alert{}
	}
	s := a.state
	shown := aep.Alert{
		ID: a.id, Tenant: a.tenant, AlertRule: a.AlertRule, Description: a.Describe(), State: aep.AlertOK, StateSince: s.Since.UTC(),
		CheckedAt: s.CheckedAt.UTC(), Problem: s.Problem, CreatedAt: a.createdAt.UTC(), UpdatedAt: a.updatedAt.UTC(),
	}
	if a.Query != nil {
		shown.Value, shown.Threshold, shown.Reading = s.Sample.Value, a.threshold(s.Usual), a.reading(s.Sample)
	}
	switch {
	case !*a.Enabled:
		shown.State = aep.AlertDisabled
	case s.Firing:
		shown.State = aep.AlertFiring
	case !s.Turning.IsZero():
		shown.State, shown.StateSince = aep.AlertPending, s.Turning.UTC()
	}
	return shown
}

// List returns the rules of a tenant, or of record.AllTenants, newest first.
func (s *Store) List(ctx context.Context, tenant string) ([]aep.Alert, error) {
	all, err := read(ctx, s.primary, `SELECT `+columns+` FROM alerts WHERE tenant = $1 UNION ALL SELECT `+columns+` FROM alerts WHERE $2`,
		tenant, tenant == record.AllTenants)
	slices.SortFunc(all, func(a, b *stored) int { return b.createdAt.Compare(a.createdAt) })
	return store.Column(all, (*stored).shown), err
}

// Get returns one rule, or store.ErrNotFound. The tenant may be record.AllTenants.
func (s *Store) Get(ctx context.Context, tenant, id string) (aep.Alert, error) {
	a, err := readOne(ctx, s.primary, `SELECT `+columns+` FROM alerts WHERE id = $1 AND $2 IN (tenant, $3)`, id, tenant, record.AllTenants)
	return a.shown(), err
}

// firstDue is long past, whichever clock is asked.
func (r *Rule) firstDue() *time.Time {
	if !*r.Enabled {
		return nil
	}
	return new(time.Unix(0, 0))
}

// Create stores a rule, or returns ErrTooMany.
func (s *Store) Create(ctx context.Context, tenant, id string, r *Rule) (aep.Alert, error) {
	now := time.Now()
	a, err := s.save(ctx, tenant, r, now, func(ctx context.Context, tx store.Tx) (*stored, error) {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('alerts'), hashtext($1))`, tenant); err != nil {
			return nil, err
		}
		return readOne(ctx, tx, `
			INSERT INTO alerts (id, tenant, rule, state, due_at) SELECT $1, $2, $3, $4, $5 WHERE (SELECT count(*) FROM alerts WHERE tenant = $2) < $6
			RETURNING `+columns, id, tenant, encode(r.AlertRule), encode(state{Since: now}), r.firstDue(), MaxRules)
	})
	if errors.Is(err, store.ErrNotFound) {
		err = ErrTooMany
	}
	return a.shown(), err
}

// Replace changes a rule, or returns store.ErrNotFound. One that is firing goes on, so that a new limit
// clears it rather than firing again. Disabling it ends that without a notice.
func (s *Store) Replace(ctx context.Context, tenant, id string, r *Rule) (aep.Alert, error) {
	now := time.Now()
	a, err := s.save(ctx, tenant, r, now, func(ctx context.Context, tx store.Tx) (*stored, error) {
		old, err := readOne(ctx, tx, `SELECT `+columns+` FROM alerts WHERE id = $1 AND tenant = $2 FOR UPDATE`, id, tenant)
		if err != nil {
			return nil, err
		}
		next := state{Since: now}
		switch {
		case old.condition() == r.condition():
			next = old.state
		case old.state.Firing && *r.Enabled && r.Query != nil:
			next = state{Firing: true, Since: old.state.Since}
		}
		return readOne(ctx, tx, `
			UPDATE alerts SET rule = $2, state = $3, due_at = $4, version = version + 1, updated_at = now() WHERE id = $1 RETURNING `+columns,
			id, encode(r.AlertRule), encode(next), r.firstDue())
	})
	return a.shown(), err
}

// condition is the same for two rules that fire alike.
func (r *Rule) condition() string {
	bare := r.AlertRule
	bare.Name, bare.WebhookIDs = "", nil
	return encode(bare)
}

// save writes a rule. If that starts afresh, the groups of failures that were there before it are taken as told.
func (s *Store) save(ctx context.Context, tenant string, r *Rule, now time.Time, write func(context.Context, store.Tx) (*stored, error)) (a *stored, err error) {
	var earlier []failures.News
	if r.Failures != nil && *r.Enabled {
		earlier, err = s.failures.NewsSince(ctx, tenant, r.Failures.Kind, r.filter, now.Add(-lateFailures))
		if err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, store.ReadTimeout)
	defer cancel()
	err = s.primary.Write(ctx, func(tx store.Tx) error {
		a, err = write(ctx, tx)
		if err != nil || len(earlier) == 0 || !a.state.Since.Equal(now) {
			return err
		}
		batch := &pgx.Batch{}
		queueHistory(batch, a.id, store.Column(earlier, func(n failures.News) entry { return entry{occasion: occasionOf(n)} }))
		return tx.Send(ctx, batch)
	})
	return a, err
}

// Delete deletes a rule and its history, or returns store.ErrNotFound.
func (s *Store) Delete(ctx context.Context, tenant, id string) error {
	_, err := readOne(ctx, s.primary, `DELETE FROM alerts WHERE id = $1 AND tenant = $2 RETURNING `+columns, id, tenant)
	return err
}
