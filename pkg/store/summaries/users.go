package summaries

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// UserTotal sums up the chosen runs of a user.
type UserTotal struct {
	Group
	Runs, FailedRuns, Errors, Tokens int64
	// Cost is in billionths of a dollar, and 0 if no call has a price.
	Cost                int64
	FirstSeen, LastSeen time.Time
}

// These name only what the index of users has.
const (
	runCount    = `count(*)`
	failedCount = `count(*) FILTER (WHERE s.status = @failed)`
	errorSum    = `sum(s.error_count::float8)::bigint`
	tokenSum    = `coalesce(sum(s.tokens::float8), 0)::bigint`
	costSum     = `coalesce(sum(s.cost::float8), 0)::bigint`
	userTotals  = runCount + ` AS runs, ` + failedCount + `, ` + errorSum + `, ` + tokenSum + `, ` + costSum + `, min(s.started_at), max(s.active_at)`
)

func (u *UserTotal) fields() []any {
	return []any{&u.Tenant, &u.ID, &u.Runs, &u.FailedRuns, &u.Errors, &u.Tokens, &u.Cost, &u.FirstSeen, &u.LastSeen}
}

// The index of users holds only runs, so the kind need not be read.
const userInPlace = `s.status = ANY (@statuses) AND s.active_at >= @active_since AND s.started_at >= @since AND s.started_at < @until`

// TotalsOf returns those of some users, in their order. It leaves out one who has no chosen run.
func (s *Store) TotalsOf(ctx context.Context, c Choice, users []Group) ([]UserTotal, error) {
	q, err := s.choose(ctx, c, Run, "")
	if err != nil {
		return nil, err
	}
	q.with(groupArgs(users))
	return store.ReadAll(ctx, s.db, store.Survey, `
		SELECT g.*, total.* FROM unnest(@group_tenants::text[], @group_ids::text[]) g (tenant, id), LATERAL (
			SELECT `+userTotals+` FROM summaries s WHERE `+Users.runs()+` AND `+userInPlace+` AND `+q.test+`
		) total WHERE runs > 0`, q.with(pgx.NamedArgs{"failed": codeOf(run.Failed)}), (*UserTotal).fields)
}

// userMeasures are what users can be ranked by.
var userMeasures = map[aep.Sort]struct {
	sql string
	of  func(*UserTotal) int64
}{
	aep.SortRuns:     {runCount, func(u *UserTotal) int64 { return u.Runs }},
	aep.SortFailures: {failedCount, func(u *UserTotal) int64 { return u.FailedRuns }},
	aep.SortErrors:   {errorSum, func(u *UserTotal) int64 { return u.Errors }},
	aep.SortTokens:   {tokenSum, func(u *UserTotal) int64 { return u.Tokens }},
	aep.SortCost:     {costSum, func(u *UserTotal) int64 { return u.Cost }},
}

// UserRank is where a user stands among the others. The highest Value comes first, and ties go by id.
type UserRank struct {
	Value int64
	Group
}

// Rank returns the user's place in an order other than by time.
func (u *UserTotal) Rank(by aep.Sort) UserRank { return UserRank{userMeasures[by].of(u), u.Group} }

// TopUsers returns the users who follow a rank, or the first if that is nil. It sums one figure of every chosen run to find them.
func (s *Store) TopUsers(ctx context.Context, c Choice, by aep.Sort, after *UserRank, limit int) ([]UserTotal, error) {
	q, err := s.choose(ctx, c, Run, "")
	if err != nil {
		return nil, err
	}
	// The index is read several times faster than rows can be, unless they must be read for the test.
	most := s.lookedUp
	if q.test == "true" {
		most /= 10
	}
	keys, few, err := s.candidates(ctx, q, q.sources(), most)
	if err != nil {
		return nil, err
	}
	measure := userMeasures[by].sql + ` AS value`
	values := `
		SELECT t COLLATE "C" AS tenant, total.* FROM unnest(@tenants::text[]) t, LATERAL (
			SELECT s.user_id, ` + measure + ` FROM summaries s
			WHERE s.tenant = t AND s.user_id <> '' AND s.kind >= 2 AND ` + q.narrowing() + ` GROUP BY s.user_id ORDER BY s.user_id
		) total`
	mode := store.Survey
	switch {
	case few:
		values = `SELECT s.tenant, s.user_id, ` + measure + ` FROM ` + q.amongKeys() + ` AND s.user_id <> '' GROUP BY 1, 2`
	case len(q.terms) > 0: // their index leads to the rows in the order in which they lie, and that of users at random
		mode, values = store.Inverted, `SELECT s.tenant, s.user_id, `+measure+` FROM (SELECT * FROM summaries WHERE terms @> @terms OFFSET 0) s
			WHERE `+inPlace+` AND `+q.test+` AND s.user_id <> '' GROUP BY 1, 2`
	}
	after = cmp.Or(after, &UserRank{Value: math.MaxInt64})
	users, err := store.ReadAll(ctx, s.db, mode, `
		SELECT tenant, user_id FROM (`+values+`) u WHERE (-value, user_id, tenant) > (-(@value::bigint), @after_id, @after_tenant)
		ORDER BY value DESC, user_id, tenant LIMIT @limit`,
		q.with(pgx.NamedArgs{
			"keys": keyArray(keys), "terms": q.ownTerms(), "failed": codeOf(run.Failed),
			"value": after.Value, "after_id": after.ID, "after_tenant": after.Tenant, "limit": limit,
		}), func(g *Group) []any { return []any{&g.Tenant, &g.ID} })
	if err != nil {
		return nil, err
	}
	return s.TotalsOf(ctx, c, users)
}

// narrowing is userInPlace and the test, less the conditions that every row passes, each of which would cost a tenth of a survey's time.
func (q *chosen) narrowing() string {
	conditions := []string{q.test}
	for _, condition := range []struct {
		narrows bool
		sql     string
	}{
		{q.Filter.Status != "", `s.status = ANY (@statuses)`},
		{!q.ActiveSince.Equal(store.AllTime.Since), `s.active_at >= @active_since`},
		{!q.Started.Since.Equal(store.AllTime.Since), `s.started_at >= @since`},
		{!q.Started.Until.Equal(store.AllTime.Until), `s.started_at < @until`},
	} {
		if condition.narrows {
			conditions = append(conditions, condition.sql)
		}
	}
	return strings.Join(conditions, ` AND `)
}

// LatestOfUsers visits up to limit of each user's chosen runs, the most recently active, with the user's place among them.
func (s *Store) LatestOfUsers(ctx context.Context, c Choice, users []Group, limit int, visit func(place int, trace, conversation string)) error {
	q, err := s.choose(ctx, c, Run, "")
	if err != nil {
		return err
	}
	q.with(groupArgs(users))
	var place int
	var trace, conversation string
	return store.ReadEach(ctx, s.db, store.Survey, `
		SELECT place - 1, latest.* FROM unnest(@group_tenants::text[], @group_ids::text[]) WITH ORDINALITY g (tenant, id, place), LATERAL (
			SELECT trace_id, conversation FROM summaries s WHERE `+Users.runs()+` AND `+userInPlace+` AND `+q.test+` ORDER BY s.active_at DESC LIMIT @limit
		) latest`, q.with(pgx.NamedArgs{"limit": limit}), []any{&place, &trace, &conversation}, func() error {
		visit(place, trace, conversation)
		return memory.MeterOf(ctx).Charge(len(trace) + len(conversation) + runOverhead)
	})
}

// runOverhead is about what a caller keeps for a run besides its ids.
const runOverhead = 128
