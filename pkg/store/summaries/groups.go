package summaries

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// Grouping is what several runs can have in common. It is the name of a column, which has an index.
type Grouping string

// The groupings.
const (
	Conversations Grouping = "conversation"
	Users         Grouping = "user_id"
)

// Group is a conversation or a user.
type Group struct{ Tenant, ID string }

// Of returns the group of a run, whose ID is "" if it is in none.
func (g Grouping) Of(s *Summary) Group {
	if g == Users {
		return Group{s.Tenant, s.Reading.User}
	}
	return Group{s.Tenant, s.Reading.Conversation}
}

// runs is the condition for those of the group named by g.tenant and g.id.
func (g Grouping) runs() string {
	return `s.tenant = g.tenant AND s.` + string(g) + ` = g.id AND s.` + string(g) + ` <> '' AND s.kind >= 2`
}

// Latest returns a page of groups, each as the most recently active of its chosen runs. It ignores the listing's Kind and Sort.
func (s *Store) Latest(ctx context.Context, by Grouping, l Listing) ([]Summary, error) {
	q, err := s.choose(ctx, l.Choice, Run, "")
	if err != nil {
		return nil, err
	}
	column, chosenOfGroup := string(by), by.runs()+` AND `+inPlace+` AND `+q.test
	q.test += ` AND s.` + column + ` <> '' AND NOT EXISTS (
		SELECT FROM (SELECT s.tenant, s.` + column + ` AS id, s.active_at, s.seq) g, LATERAL (
			SELECT FROM summaries s WHERE ` + chosenOfGroup + ` AND s.active_at >= g.active_at AND (s.active_at > g.active_at OR s.seq > g.seq)
			ORDER BY s.` + column + `, s.active_at OFFSET 0
		) later)`
	// Where groups are few and large, this skips through the index from one to the next.
	next := `SELECT ` + column + ` FROM summaries WHERE tenant = g.tenant AND ` + column + ` > g.id AND ` + column + ` <> '' AND kind >= 2 ORDER BY 1 LIMIT 1`
	newestOfEach := source{store.Survey, `
		WITH RECURSIVE g (tenant, id) AS (
			SELECT t COLLATE "C", '' COLLATE "C" FROM unnest(@tenants::text[]) t
			UNION ALL
			SELECT g.tenant, n.* FROM g, LATERAL (` + next + `) n
		)
		SELECT trace_key FROM g LEFT JOIN LATERAL (
			SELECT trace_key FROM summaries s WHERE ` + chosenOfGroup + ` ORDER BY s.active_at DESC FETCH FIRST ROW WITH TIES
		) newest ON true LIMIT @most`}
	o := byActivity(q)
	o.sources = append(o.sources, newestOfEach)
	return s.newest(ctx, q, o, *cmp.Or(l.After, &firstPosition), l.Limit)
}

func groupArgs(groups []Group) pgx.NamedArgs {
	return pgx.NamedArgs{
		"group_tenants": store.Column(groups, func(g Group) string { return g.Tenant }),
		"group_ids":     store.Column(groups, func(g Group) string { return g.ID }),
	}
}

// ofGroups is what follows FROM in a statement for the chosen runs of the groups of groupArgs.
func (q *chosen) ofGroups(by Grouping) string {
	return `unnest(@group_tenants::text[], @group_ids::text[]) g (tenant, id), LATERAL (
		SELECT * FROM summaries s WHERE ` + by.runs() + ` AND s.active_at >= @active_since ORDER BY s.` + string(by) + `, s.active_at OFFSET 0
	) s WHERE ` + inPlace + ` AND ` + q.test
}

// LastRunsOf is Each for up to some runs of each group: one group after another, each from its most recently active.
func (s *Store) LastRunsOf(ctx context.Context, by Grouping, groups []Group, most int, visit func(*Summary) error) error {
	args := groupArgs(groups)
	args["most"] = most
	var row Summary
	return store.ReadEach(ctx, s.db, store.Survey, `
		SELECT `+columns+` FROM (
			SELECT s.* FROM unnest(@group_tenants::text[], @group_ids::text[]) g (tenant, id), LATERAL (
				SELECT * FROM summaries s WHERE `+by.runs()+` ORDER BY s.`+string(by)+` DESC, s.active_at DESC LIMIT @most
			) s
		) s`, []any{args}, row.fields(), func() error { return visit(&row) })
}

// RunsOf is Each for the chosen runs of some groups: one group after another, each in order of activity.
func (s *Store) RunsOf(ctx context.Context, by Grouping, c Choice, groups []Group, visit func(*Summary) error) error {
	q, err := s.choose(ctx, c, Run, "")
	if err != nil {
		return err
	}
	var row Summary
	return store.ReadEach(ctx, s.db, store.Survey, `SELECT `+columns+` FROM (SELECT s.* FROM `+q.ofGroups(by)+`) s`,
		q.with(groupArgs(groups)), row.fields(), func() error { return visit(&row) })
}
