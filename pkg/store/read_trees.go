package store

import (
	"context"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/tree"
)

// Descendants returns the sessions below one, in any trace, earliest first.
func (s *Store) Descendants(ctx context.Context, root Session) ([]Session, error) {
	// A session has one parent, so the only cycle on the way down is through the root.
	return s.sessionsByStart(ctx, `
		WITH RECURSIVE below (session_id) AS (
			SELECT $2::text COLLATE "C"
			UNION ALL
			SELECT child.id FROM below, LATERAL (
				SELECT id FROM sessions WHERE tenant = $1 AND `+byIndexOn("parent_id", "session_id")+`
			) child WHERE child.id <> $2
		)
		SELECT s.* FROM below, LATERAL (`+selectSessions+` WHERE tenant = $1 AND `+byIndexOn("id", "session_id")+`) s
		WHERE session_id <> $2`, root.Tenant, root.ID)
}

// Members returns the sessions that have events in a workflow, earliest first.
func (s *Store) Members(ctx context.Context, w Workflow) ([]Session, error) {
	return s.sessionsByStart(ctx, `
		SELECT s.* FROM workflow_sessions m,
			LATERAL (`+selectSessions+` WHERE tenant = $1 AND `+byIndexOn("id", "m.session_id")+`) s
		WHERE m.tenant = $1 AND m.trace_id = $2`, w.Tenant, w.ID)
}

// MemberPage is a part of a workflow's sessions. Pages go by id, which never changes.
type MemberPage struct {
	// Sessions are earliest first.
	Sessions []Session
	// Elsewhere has those of their parents that are on other pages.
	Elsewhere map[string]bool
	// Next is what the next page comes after, or "" on the last.
	Next string
}

// MembersAfter returns up to limit of a workflow's sessions, of those whose id comes after a given one.
func (s *Store) MembersAfter(ctx context.Context, w Workflow, after string, limit int) (page MemberPage, err error) {
	sessions, err := ReadAll(ctx, s, Lookup, `
		SELECT s.* FROM (
			SELECT session_id FROM workflow_sessions WHERE tenant = $1 AND trace_id = $2 AND session_id > $3 ORDER BY session_id LIMIT $4
		) m, LATERAL (`+selectSessions+` WHERE tenant = $1 AND `+byIndexOn("id", "m.session_id")+`) s
		ORDER BY session_id`, []any{w.Tenant, w.ID, after, limit + 1}, (*Session).fields)
	if err != nil {
		return page, err
	}
	if len(sessions) > limit {
		sessions, page.Next = sessions[:limit], sessions[limit-1].ID
	}
	var outside []string
	for _, session := range sessions {
		if parent := session.ParentID; parent != "" && (parent <= after || page.Next != "" && parent > page.Next) {
			outside = append(outside, parent)
		}
	}
	page.Sessions = sortedByStart(sessions)
	page.Elsewhere, err = s.membersAmong(ctx, w, outside)
	return page, err
}

func (s *Store) membersAmong(ctx context.Context, w Workflow, ids []string) (map[string]bool, error) {
	members := map[string]bool{}
	if len(ids) == 0 {
		return members, nil
	}
	found, err := ReadAll(ctx, s, Lookup, `
		SELECT m.* FROM unnest($3::text[]) wanted, LATERAL (
			SELECT session_id FROM workflow_sessions WHERE tenant = $1 AND trace_id = $2 AND session_id = wanted LIMIT 1
		) m`, []any{w.Tenant, w.ID, ids}, func(id *string) []any { return []any{id} })
	for _, id := range found {
		members[id] = true
	}
	return members, err
}

func (s *Store) sessionsByStart(ctx context.Context, sql string, args ...any) ([]Session, error) {
	sessions, err := ReadAll(ctx, s, survey, sql, args, (*Session).fields)
	return sortedByStart(sessions), err
}

func sortedByStart(sessions []Session) []Session {
	slices.SortFunc(sessions, func(a, b Session) int { return a.Started.Compare(b.Started) })
	return sessions
}

// SubagentDepth returns how far down its tree the deepest session with a parent
// is, counting the root as 1, in a tenant or in record.AllTenants. It is 0 if there is
// no such session, and takes time in proportion to their number.
func (s *Store) SubagentDepth(ctx context.Context, tenant string) (int, error) {
	type row struct {
		depth              int
		tenant, id, parent string
		started            Place
	}
	// The descent starts below each root. It never reaches a cycle or what hangs
	// from one, so those sessions come back as rows, to be arranged here.
	const columns = `tenant, id, parent_id, started_at, started_seq`
	var args arguments
	sql := `
		WITH RECURSIVE subagents AS (
			SELECT ` + columns + ` FROM sessions WHERE ` + args.ofTenant(tenant) + ` AND parent_id IS NOT NULL ORDER BY tenant, parent_id
		), reached AS (
			SELECT s.*, CASE WHEN parent.is_root THEN 2 ELSE 1 END AS depth FROM subagents s LEFT JOIN LATERAL (
				SELECT parent_id IS NULL AS is_root FROM sessions WHERE tenant = s.tenant AND ` + byIndexOn("id", "s.parent_id") + `
			) parent ON true WHERE parent.is_root IS NOT false
			UNION ALL
			SELECT child.*, depth + 1 FROM reached r, LATERAL (
				SELECT ` + columns + ` FROM sessions WHERE tenant = r.tenant AND ` + byIndexOn("parent_id", "r.id") + `
			) child
		)
		SELECT 0, * FROM (TABLE subagents EXCEPT SELECT ` + columns + ` FROM reached) unreached
		UNION ALL
		SELECT max(depth), '', '', '', now(), 0 FROM reached HAVING count(*) > 0`
	rows, err := ReadAll(ctx, s, survey, sql, args, func(r *row) []any {
		return []any{&r.depth, &r.tenant, &r.id, &r.parent, &r.started.Time, &r.started.Seq}
	})
	slices.SortFunc(rows, func(a, b row) int { return a.started.Compare(b.started) })
	deepest, unreached := 0, rows[:0]
	for _, r := range rows {
		if deepest = max(deepest, r.depth); r.depth == 0 {
			unreached = append(unreached, r)
		}
	}
	parents := tree.Parents(unreached, func(r *row) (own, parent [2]string) {
		return [2]string{r.tenant, r.id}, [2]string{r.tenant, r.parent}
	})
	return max(deepest, tree.New(parents).Depth()), err
}
