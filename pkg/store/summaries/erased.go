package summaries

import (
	"context"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// UserRun is where a run stands among those of its user. The zero value is before them all.
type UserRun struct {
	Active time.Time
	Key    record.Key
}

// RunsOfUser returns those that follow one, least recently active first. So a run that gains an event meanwhile is not missed.
func (s *Store) RunsOfUser(ctx context.Context, tenant, user string, after UserRun, limit int) ([]UserRun, error) {
	if after == (UserRun{}) {
		after.Active = store.AllTime.Since
	}
	return store.ReadAll(ctx, s.db, store.Survey, `
		SELECT active_at, trace_key FROM summaries
		WHERE tenant = $1 AND user_id = $2 AND user_id <> '' AND kind >= 2 AND active_at >= $3 AND (active_at, trace_key) > ($3, $4)
		ORDER BY active_at, trace_key LIMIT $5`,
		[]any{tenant, user, after.Active, after.Key, limit}, func(r *UserRun) []any { return []any{&r.Active, &r.Key} })
}

// ErasedRuns returns the stored runs that are part of a user's erasure, in order of key from after one.
func (s *Store) ErasedRuns(ctx context.Context, e record.Erasure, after record.Key, limit int) ([]Ref, error) {
	ids, err := store.ReadAll(ctx, s.db, store.Survey, `
		SELECT trace_id FROM erasures e, LATERAL (SELECT trace_id FROM summaries WHERE trace_key = e.key LIMIT 1) s
		WHERE part_of = $1 AND key > $2 ORDER BY key LIMIT $3`, []any{e.ID, after, limit}, store.Only[string])
	return store.Column(ids, func(id string) Ref { return Ref{Kind: Run, Tenant: e.Tenant, ID: id} }), err
}
