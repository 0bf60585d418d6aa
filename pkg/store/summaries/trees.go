package summaries

import (
	"context"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/tree"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// Descendants returns the sessions below one, in any trace, earliest first.
func (s *Store) Descendants(ctx context.Context, root *Summary) ([]Brief, error) {
	// A session has one parent, so the only cycle on the way down is through the root.
	sessions, err := store.ReadAll(ctx, s.db, store.Survey, `
		WITH RECURSIVE below AS (
			(SELECT session_key, `+briefColumns+` FROM summaries WHERE tenant = $1 AND parent_key = $2 AND session_key <> $2)
			UNION ALL
			SELECT child.* FROM below, LATERAL (
				SELECT session_key, `+briefColumns+` FROM summaries
				WHERE tenant = $1 AND parent_key = below.session_key OFFSET 0
			) child WHERE child.session_key <> $2
		)
		SELECT `+briefColumns+` FROM below`, []any{root.Tenant, root.SessionKey}, (*Brief).fields)
	return sortedByStart(sessions), err
}

// MemberPage is a part of a run's sessions. Pages go by id, which never changes.
type MemberPage struct {
	// Sessions are earliest first.
	Sessions []Brief
	// Elsewhere has those of their parents that are on other pages.
	Elsewhere map[string]bool
	// Next is what the next page comes after, or "" on the last.
	Next string
}

// Members returns up to limit of a run's sessions, of those whose id comes after a given one.
func (s *Store) Members(ctx context.Context, of *Summary, after string, limit int) (page MemberPage, err error) {
	if of.Is() == Session|Run {
		if of.SessionID > after {
			page.Sessions = []Brief{of.Brief()}
		}
		return page, nil
	}
	sessions, err := store.ReadAll(ctx, s.db, store.Survey, `
		SELECT s.* FROM (
			SELECT session_id AS id, session_key AS key FROM members WHERE trace_key = $1 AND session_id > $2 ORDER BY session_id LIMIT $3
		) m, LATERAL (SELECT `+briefColumns+` FROM summaries WHERE session_key = key LIMIT 1) s
		ORDER BY id`, []any{of.TraceKey, after, limit + 1}, (*Brief).fields)
	if err != nil {
		return page, err
	}
	if len(sessions) > limit {
		sessions, page.Next = sessions[:limit], sessions[limit-1].SessionID
	}
	var outside []string
	for _, session := range sessions {
		if parent := session.ParentID; parent != "" && (parent <= after || page.Next != "" && parent > page.Next) {
			outside = append(outside, parent)
		}
	}
	page.Sessions = sortedByStart(sessions)
	page.Elsewhere, err = s.membersAmong(ctx, of, outside)
	return page, err
}

func (s *Store) membersAmong(ctx context.Context, of *Summary, ids []string) (map[string]bool, error) {
	members := map[string]bool{}
	if len(ids) == 0 {
		return members, nil
	}
	var id string
	return members, store.ReadEach(ctx, s.db, store.Lookup, `SELECT session_id FROM members WHERE trace_key = $1 AND session_id = ANY ($2)`,
		[]any{of.TraceKey, ids}, []any{&id}, func() error {
			members[id] = true
			return nil
		})
}

func sortedByStart(sessions []Brief) []Brief {
	slices.SortFunc(sessions, func(a, b Brief) int { return a.Started.Compare(b.Started) })
	return sessions
}

// SubagentDepth returns how far down its tree the deepest session with a parent
// is, counting the root as 1, in a tenant or in record.AllTenants. It is 0 if there is
// no such session, and takes time in proportion to their number.
func (s *Store) SubagentDepth(ctx context.Context, tenant string) (int, error) {
	tenants, err := store.TenantsInView(ctx, s.db, tenant)
	if err != nil {
		return 0, err
	}
	type row struct {
		depth       int
		key, parent record.Key
		started     store.Place
	}
	// The descent starts below each root. It never reaches a cycle or what hangs
	// from one, so those sessions come back as rows, to be arranged here.
	rows, err := store.ReadAll(ctx, s.db, store.Survey, `
		WITH RECURSIVE subagents AS (
			SELECT s.* FROM unnest($1::text[]) t, LATERAL (
				SELECT tenant, session_key, parent_key, started_at, started_seq FROM summaries WHERE tenant = t AND parent_key IS NOT NULL ORDER BY parent_key
			) s
		), reached AS (
			SELECT s.*, CASE WHEN parent.is_root THEN 2 ELSE 1 END AS depth FROM subagents s LEFT JOIN LATERAL (
				SELECT parent_key IS NULL AS is_root FROM summaries WHERE session_key = s.parent_key LIMIT 1
			) parent ON true WHERE parent.is_root IS NOT false
			UNION ALL
			SELECT child.*, depth + 1 FROM reached r, LATERAL (
				SELECT tenant, session_key, parent_key, started_at, started_seq FROM summaries
				WHERE tenant = r.tenant AND parent_key = r.session_key OFFSET 0
			) child
		)
		SELECT 0, * FROM (
			SELECT session_key, parent_key, started_at, started_seq FROM subagents
			EXCEPT SELECT session_key, parent_key, started_at, started_seq FROM reached
		) unreached
		UNION ALL
		SELECT max(depth), NULL, NULL, now(), 0 FROM reached HAVING count(*) > 0`,
		[]any{tenants}, func(r *row) []any {
			return []any{&r.depth, (*someKey)(&r.key), (*someKey)(&r.parent), &r.started.Time, &r.started.Seq}
		})
	slices.SortFunc(rows, func(a, b row) int { return a.started.Compare(b.started) })

	deepest, unreached := 0, rows[:0]
	for _, r := range rows {
		deepest = max(deepest, r.depth)
		if r.depth == 0 {
			unreached = append(unreached, r)
		}
	}
	parents := tree.Parents(unreached, func(r *row) (own, parent record.Key) { return r.key, r.parent })
	return max(deepest, tree.New(parents).Depth()), err
}
