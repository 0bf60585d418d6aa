package summaries

import (
	"context"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// Rank is an order in which the sessions or runs of a window can be read, the highest first.
type Rank string

func rankBy(column, only string) Rank {
	// The window is tested in the index, so a narrow one reads no rows outside it.
	return Rank(`
		SELECT s.* FROM unnest($1::text[]) t, LATERAL (
			SELECT ` + columns + ` FROM summaries
			WHERE tenant = t AND ` + only + ` IS NOT NULL AND ` + column + ` IS NOT NULL AND updated_at >= $2 AND started_at < $3
			ORDER BY ` + column + ` DESC, updated_at DESC LIMIT $4
		) s ORDER BY ` + column + ` DESC, updated_at DESC LIMIT $4`)
}

// The ranks, which go by digest.Measures.
var (
	SlowestRuns     = rankBy("slowest", "trace_key")
	LastBlockedRuns = rankBy("last_block", "trace_key")
	BusiestSessions = rankBy("operations", "session_key")
)

// Ranked returns the first of those that overlap a window.
func (s *Store) Ranked(ctx context.Context, by Rank, tenants []string, w store.Window, limit int) ([]Summary, error) {
	return store.ReadAll(ctx, s.db, store.Survey, string(by), []any{tenants, w.Since, w.Until, limit}, (*Summary).fields)
}

// Measured is what runs are compared by, to find anomalies.
type Measured struct {
	Tenant, ID             string
	Events, Errors, Blocks int64
	// Slowest is the duration of the longest operation in microseconds, or -1 if there is none.
	Slowest int64
}

// Measured returns at most limit of the runs that started in a window, the last to start first.
func (s *Store) Measured(ctx context.Context, tenant string, w store.Window, limit int) ([]Measured, error) {
	tenants, err := store.TenantsInView(ctx, s.db, tenant)
	if err != nil {
		return nil, err
	}
	return store.ReadAll(ctx, s.db, store.Survey, `
		SELECT t, trace_id, event_count, error_count, coalesce(block_count, 0), coalesce(slowest, 0) - 1 FROM unnest($1::text[]) t, LATERAL (
			SELECT trace_id, event_count, error_count, block_count, slowest, started_at FROM summaries
			WHERE tenant = t AND kind & 2 > 0 AND started_at >= $2 AND started_at < $3 ORDER BY started_at DESC LIMIT $4
		) s ORDER BY started_at DESC LIMIT $4`,
		[]any{tenants, w.Since, w.Until, limit},
		func(m *Measured) []any { return []any{&m.Tenant, &m.ID, &m.Events, &m.Errors, &m.Blocks, &m.Slowest} })
}

// Start is what the counts of sessions and runs know of a summary.
type Start struct {
	Tenant    string
	At        store.Place
	Lists     Kind
	HasParent bool
}

// Start returns that of a summary. It is in no list once it has no events.
func (s *Summary) Start() Start {
	if s.EventCount == 0 {
		return Start{}
	}
	return Start{s.Tenant, s.Started, s.Lists, s.ParentID != ""}
}

// EachStart visits those that lie in a window.
func EachStart(ctx context.Context, db store.Reader, tenants []string, w store.Window, visit func(Start)) error {
	var start Start
	return store.ReadEach(ctx, db, store.Survey, `
		SELECT s.* FROM unnest($1::text[]) t, LATERAL (
			SELECT tenant, started_at, started_seq, kind, parent_id <> '' FROM summaries WHERE tenant = t AND started_at >= $2 AND started_at < $3 ORDER BY started_at
		) s`,
		[]any{tenants, w.Since, w.Until}, []any{&start.Tenant, &start.At.Time, &start.At.Seq, (*int16)(&start.Lists), &start.HasParent}, func() error {
			visit(start)
			return nil
		})
}
