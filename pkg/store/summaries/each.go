package summaries

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"
	"unsafe"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// To look a row up by its key takes a few times as long as to read the next of a range. Past this many, a range is read instead.
const maxLookedUp = 200_000

// Each visits the chosen runs, in no order. The row is valid during the call. A connection is held
// meanwhile, so visit must be quick and must not use the store.
func (s *Store) Each(ctx context.Context, c Choice, visit func(*Summary) error) error {
	var row Summary
	return s.each(ctx, c, columns, row.fields(), func() error { return visit(&row) })
}

// Keys returns those of the chosen runs.
func (s *Store) Keys(ctx context.Context, c Choice) (keys []record.Key, err error) {
	var key record.Key
	err = s.each(ctx, c, "trace_key", []any{(*someKey)(&key)}, func() error {
		keys = append(keys, key)
		return memory.MeterOf(ctx).Charge(len(key))
	})
	return keys, err
}

// Pages visits each run that was chosen at the start once, about in order of their start, and holds no connection during a visit.
func (s *Store) Pages(ctx context.Context, c Choice, size int, visit func([]Summary) error) error {
	type started struct {
		key record.Key
		at  int64
	}
	var all []started
	var key record.Key
	var at time.Time
	meter := memory.MeterOf(ctx)
	if err := s.each(ctx, c, "trace_key, started_at", []any{(*someKey)(&key), &at}, func() error {
		all = append(all, started{key, at.UnixMicro()})
		return meter.Charge(int(unsafe.Sizeof(started{})))
	}); err != nil {
		return err
	}
	slices.SortFunc(all, func(a, b started) int { return cmp.Compare(a.at, b.at) })
	for some := range slices.Chunk(all, size) {
		free := meter.Mark()
		page, err := s.Among(ctx, Choice{Tenant: c.Tenant}, store.Column(some, func(r started) record.Key { return r.key }))
		if err != nil {
			return err
		}
		slices.SortFunc(page, func(a, b Summary) int { return a.Started.Compare(b.Started) })
		if err := visit(page); err != nil {
			return err
		}
		free()
	}
	return nil
}

func (s *Store) each(ctx context.Context, c Choice, selected string, fields []any, visit func() error) error {
	q, err := s.choose(ctx, c, Run, "")
	if err != nil {
		return err
	}
	sources, most := q.tested(), s.lookedUp
	if c.OnlyLong {
		sources, most = []source{longInWindow}, math.MaxInt
	}
	keys, few, err := s.candidates(ctx, q, sources, most)
	if err != nil {
		return err
	}
	rows := `unnest(@tenants::text[]) t, LATERAL (
		SELECT * FROM summaries WHERE tenant = t AND started_at >= @since AND started_at < @until ORDER BY started_at OFFSET 0
	) s WHERE ` + inPlace + ` AND ` + q.test
	switch {
	case few:
		rows = q.amongKeys()
	case q.Filter.Status != "" || q.ActiveSince.After(q.Started.Since):
		rows = `unnest(@tenants::text[]) t, unnest(@kinds::smallint[]) k, unnest(@statuses::smallint[]) st, LATERAL (
			SELECT * FROM summaries WHERE tenant = t AND kind = k AND status = st
				AND active_at >= @active_since AND started_at >= @since AND started_at < @until ORDER BY active_at OFFSET 0
		) s WHERE ` + q.test
	}
	return store.ReadEach(ctx, s.db, store.Survey, `SELECT `+selected+` FROM `+rows, q.with(pgx.NamedArgs{"keys": keyArray(keys)}), fields, visit)
}

// Among returns the runs that have some keys and are chosen, in no order.
func (s *Store) Among(ctx context.Context, c Choice, keys []record.Key) ([]Summary, error) {
	q, err := s.choose(ctx, c, Run, "")
	if err != nil {
		return nil, err
	}
	return store.ReadAll(ctx, s.db, store.Survey, `SELECT `+columns+` FROM `+q.amongKeys(), q.with(pgx.NamedArgs{"keys": keyArray(keys)}), (*Summary).fields)
}

// Candidates returns keys among which are those of all the chosen runs, if an index shows that there are fewer than most.
func (s *Store) Candidates(ctx context.Context, c Choice, most int) (keys []record.Key, few bool, err error) {
	q, err := s.choose(ctx, c, Run, "")
	if err != nil {
		return nil, false, err
	}
	return s.candidates(ctx, q, q.sources(), most)
}

// SessionsAmong returns those of some sessions' keys that are chosen, as a transaction sees them.
func (s *Store) SessionsAmong(ctx context.Context, tx store.Tx, c Choice, keys []record.Key) ([]record.Key, error) {
	q, err := s.choose(ctx, c, Session, "")
	if err != nil {
		return nil, err
	}
	return store.ReadAll(ctx, tx, store.Survey, `SELECT session_key FROM `+q.amongKeys(), q.with(pgx.NamedArgs{"keys": keyArray(keys)}),
		func(key *record.Key) []any { return []any{(*someKey)(key)} })
}
