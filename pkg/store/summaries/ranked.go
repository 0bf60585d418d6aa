package summaries

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
)

// Rank is an order in which the sessions or runs of a window can be read, the highest first.
type Rank struct {
	column string
	of     Kind
	// key is the column that the rank's index asks for.
	key string
}

// The ranks, which go by digest.Measures.
var (
	SlowestRuns     = Rank{"slowest", Run, "trace_key"}
	LastBlockedRuns = Rank{"last_block", Run, "trace_key"}
	BusiestSessions = Rank{"operations", Session, "session_key"}
)

// maxSorted is how many rows are quicker to sort than to find along an index that has others between them.
const maxSorted = 20_000

// Ranked returns the first of those that pass a filter and overlap a window.
func (s *Store) Ranked(ctx context.Context, by Rank, tenants []string, f filter.Filter, w store.Window, limit int) ([]Summary, error) {
	c := Choice{Tenant: record.AllTenants, Filter: f, Started: store.Window{Since: store.AllTime.Since, Until: w.Until}}
	if len(tenants) == 1 {
		c.Tenant = tenants[0]
	}
	q, err := s.choose(ctx, c, by.of, "")
	if err != nil {
		return nil, err
	}
	q.args["tenants"] = tenants
	keys, few, err := s.candidates(ctx, q, q.tested(), maxSorted)
	if err != nil {
		return nil, err
	}
	ranked := ` AND ` + by.key + ` IS NOT NULL AND ` + by.column + ` IS NOT NULL AND updated_at >= @updated_since`
	first := ` ORDER BY ` + by.column + ` DESC, updated_at DESC LIMIT @limit`
	// The window is tested in the index, so a narrow one reads no rows outside it.
	rows := `unnest(@tenants::text[]) t, LATERAL (
		SELECT * FROM summaries s WHERE tenant = t AND started_at < @until AND status = ANY (@statuses) AND ` + q.test + ranked + first + `) s`
	if few {
		rows = q.amongKeys() + ranked
	}
	return store.ReadAll(ctx, s.db, store.Survey, `SELECT `+columns+` FROM `+rows+first,
		q.with(pgx.NamedArgs{"keys": keyArray(keys), "updated_since": w.Since, "limit": limit}), (*Summary).fields)
}

// Measured is what runs are compared by, to find anomalies.
type Measured struct {
	Tenant, ID             string
	Events, Errors, Blocks int64
	// Slowest is the duration of the longest operation in microseconds, or -1 if there is none.
	Slowest int64
}

// Measured returns at most limit of the chosen runs, the last to start first.
func (s *Store) Measured(ctx context.Context, c Choice, limit int) ([]Measured, error) {
	q, err := s.choose(ctx, c, Run, "")
	if err != nil {
		return nil, err
	}
	keys, few, err := s.candidates(ctx, q, q.tested(), maxSorted)
	if err != nil {
		return nil, err
	}
	const first = ` ORDER BY started_at DESC LIMIT @limit`
	rows := `unnest(@tenants::text[]) t, LATERAL (
		SELECT tenant, trace_id, event_count, error_count, block_count, slowest, started_at FROM summaries s
		WHERE tenant = t AND kind & 2 > 0 AND status = ANY (@statuses) AND started_at >= @since AND started_at < @until AND ` + q.test + first + `) s`
	if few {
		rows = q.amongKeys()
	}
	return store.ReadAll(ctx, s.db, store.Survey, `
		SELECT tenant, trace_id, event_count, error_count, coalesce(block_count, 0), coalesce(slowest, 0) - 1 FROM `+rows+first,
		q.with(pgx.NamedArgs{"keys": keyArray(keys), "limit": limit}),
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
