package summaries

import (
	"context"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// Store reads summaries.
type Store struct {
	db store.Reader
	// lookedUp is maxLookedUp, but in tests.
	lookedUp int
}

// New returns the summaries of a database, or those that a transaction sees.
func New(db store.Reader) *Store { return &Store{db, maxLookedUp} }

// AmbiguousError means that an id was looked up in record.AllTenants, and several have it.
type AmbiguousError struct {
	// Tenants are the first hundred of them.
	Tenants []string
}

func (e *AmbiguousError) Error() string { return "several tenants have this id" }

// Get returns one session or run, or store.ErrNotFound or *AmbiguousError. The tenant may be record.AllTenants.
func (s *Store) Get(ctx context.Context, ref Ref) (*Summary, error) {
	tenants, err := store.TenantsInView(ctx, s.db, ref.Tenant)
	if err != nil {
		return nil, err
	}
	sql := `SELECT ` + columns + ` FROM summaries WHERE session_key = ANY ($1) LIMIT 100`
	if ref.Kind == Run {
		sql = `SELECT ` + columns + ` FROM summaries WHERE trace_key = ANY ($1) LIMIT 100`
	}
	keys := store.Column(tenants, func(tenant string) record.Key { return Ref{ref.Kind, tenant, ref.ID}.Key() })
	found, err := store.ReadAll(ctx, s.db, store.Lookup, sql, []any{keyArray(keys)}, (*Summary).fields)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, store.ErrNotFound
	case len(found) == 1:
		return &found[0], nil
	}
	owners := store.Column(found, func(s Summary) string { return s.Tenant })
	slices.Sort(owners)
	return nil, &AmbiguousError{owners}
}

// SessionCounts counts the sessions of each of some runs.
func (s *Store) SessionCounts(ctx context.Context, runs ...Summary) ([]int64, error) {
	counts := slices.Repeat([]int64{1}, len(runs))
	if !slices.ContainsFunc(runs, func(s Summary) bool { return s.Is() == Run }) {
		return counts, nil
	}
	var place int
	var n int64
	return counts, store.ReadEach(ctx, s.db, store.Lookup, `
		SELECT place - 1, (SELECT count(*) FROM members WHERE trace_key = wanted) FROM unnest($1::uuid[]) WITH ORDINALITY w (wanted, place)`,
		[]any{store.Column(runs, func(s Summary) record.Key { return s.TraceKey })}, []any{&place, &n}, func() error {
			counts[place] = max(n, 1)
			return nil
		})
}

// SessionsAfter returns a tenant's sessions that overlap a window, in an order that never changes: by FirstSeq,
// from after one. It looks at limit sessions, and returns the last FirstSeq that it saw, or 0 if there are no more.
func (s *Store) SessionsAfter(ctx context.Context, tenant string, w store.Window, after int64, limit int) (found []Summary, last int64, err error) {
	found, err = store.ReadAll(ctx, s.db, store.Lookup, `
		SELECT `+columns+` FROM summaries WHERE tenant = $1 AND session_key IS NOT NULL AND first_seq > $2 ORDER BY first_seq LIMIT $3`,
		[]any{tenant, after, limit}, (*Summary).fields)
	if len(found) == limit {
		last = found[limit-1].FirstSeq
	}
	// The pointers' times take in log records, which the summary's leave out.
	return slices.DeleteFunc(found, func(s Summary) bool {
		return !s.Spilled && len(s.Pointers.Filter(func(p Pointer) bool { return p.Overlaps(w) })) == 0
	}), last, err
}

// AnyStale reports whether a tenant, or record.AllTenants, has a summary whose reading is still to be redone.
func (s *Store) AnyStale(ctx context.Context, tenant string) (bool, error) {
	sql, args := `SELECT true FROM summaries WHERE stale AND tenant = $1 LIMIT 1`, []any{tenant}
	if tenant == record.AllTenants {
		sql, args = `SELECT true FROM summaries WHERE stale LIMIT 1`, nil
	}
	found, err := store.ReadAll(ctx, s.db, store.Lookup, sql, args, store.Only[bool])
	return len(found) > 0, err
}

// Stale returns up to limit of a tenant's summaries whose reading is still to be redone.
func (s *Store) Stale(ctx context.Context, tenant string, limit int) ([]Summary, error) {
	return store.ReadAll(ctx, s.db, store.Lookup, `SELECT `+columns+` FROM summaries WHERE stale AND tenant = $1 LIMIT $2`, []any{tenant, limit}, (*Summary).fields)
}

// ToReread returns up to limit of a shard's summaries whose turn has come to be read again, the longest due first.
func (s *Store) ToReread(ctx context.Context, shard store.Shard, by time.Time, limit int) ([]Summary, error) {
	return store.ReadAll(ctx, s.db, store.Survey, `
		SELECT `+columns+` FROM summaries WHERE reread_at <= $3 AND `+store.InShard+` ORDER BY reread_at LIMIT $4`,
		shard.Args(by, limit), (*Summary).fields)
}

// Postpone puts off reading a summary again, unless that is later already.
func Postpone(ctx context.Context, db *store.Store, of *Summary, until time.Time) error {
	return db.Write(ctx, func(tx store.Tx) error {
		_, err := tx.Exec(ctx, `
			UPDATE summaries SET reread_at = $2 WHERE reread_at < $2
				AND ctid = coalesce((SELECT ctid FROM summaries WHERE session_key = $1), (SELECT ctid FROM summaries WHERE trace_key = $1))`, of.Key(), until)
		return err
	})
}
