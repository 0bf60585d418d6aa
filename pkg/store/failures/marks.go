package failures

import (
	"context"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// mark says that a group is resolved or ignored. An open one has none.
type mark struct {
	state aep.FailureState
	at    time.Time
	by    string
	// ahead counts the failures that were dated in the second of the mark or later when it was made. Only more than those
	// bring the group back, so a sender whose clock runs ahead does not undo it at once.
	ahead int64
}

type markKey struct{ tenant, id string }

func (s *Store) marks(ctx context.Context, tenant string) (map[markKey]mark, error) {
	var key markKey
	var m mark
	marks := map[markKey]mark{}
	err := store.ReadEach(ctx, s.primary, store.Lookup, `
		SELECT tenant, id, state, marked_at, marked_by, ahead FROM failure_marks WHERE tenant = $1
		UNION ALL SELECT tenant, id, state, marked_at, marked_by, ahead FROM failure_marks WHERE $2`,
		[]any{tenant, tenant == record.AllTenants}, []any{&key.tenant, &key.id, &m.state, &m.at, &m.by, &m.ahead}, func() error {
			marks[key] = m
			return nil
		})
	return marks, err
}

// Mark resolves, ignores or opens one tenant's group, and returns it without examples. The error may be store.ErrNotFound.
func (s *Store) Mark(ctx context.Context, tenant, id string, state aep.FailureState, by string) (aep.FailureGroup, error) {
	t, err := s.one(ctx, View{Tenant: tenant, Window: store.AllTime}, id)
	if err != nil {
		return aep.FailureGroup{}, err
	}
	t.mark = mark{}
	sql, args := `DELETE FROM failure_marks WHERE tenant = $1 AND id = $2`, []any{tenant, id}
	if state != aep.FailureOpen {
		t.mark = mark{state: state, at: time.Now().Truncate(time.Second), by: by}
		t.mark.ahead, err = s.countSince(ctx, t, t.mark.at)
		if err != nil {
			return aep.FailureGroup{}, err
		}
		sql, args = `
			INSERT INTO failure_marks VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (tenant, id) DO UPDATE
			SET state = excluded.state, marked_at = excluded.marked_at, marked_by = excluded.marked_by, ahead = excluded.ahead`,
			append(args, string(state), t.mark.at, by, t.mark.ahead)
	}
	ctx, cancel := context.WithTimeout(ctx, store.ReadTimeout)
	defer cancel()
	err = s.primary.Write(ctx, func(tx store.Tx) error {
		_, err := tx.Exec(ctx, sql, args...)
		return err
	})
	t.sinceMark = t.mark.ahead
	t.setState()
	return t.group(spanOf(store.AllTime, []*tally{t})), err
}

func (s *Store) countSince(ctx context.Context, t *tally, since time.Time) (int64, error) {
	later := tally{mark: mark{state: aep.FailureResolved, at: since}}
	q := reports.Query{Tenant: t.Tenant, Series: digest.GroupSeries(t.Kind), Window: store.Window{Since: since, Until: store.AllTime.Until}}
	err := s.reports.Visit(ctx, q, func(_ string, cell rollup.Cell, counts []byte) error {
		if cell.Labels != t.labels {
			return nil
		}
		return later.addHistory(cell, counts)
	})
	return later.sinceMark, err
}
