package summaries

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
)

// Choice chooses runs.
type Choice struct {
	// Tenant may be record.AllTenants.
	Tenant string
	Filter filter.Filter
	// Started is when the earliest event must lie, and ActiveSince how recent the latest must be. Zero is any time.
	Started     store.Window
	ActiveSince time.Time
	// OnlyLong is for Each and its like.
	OnlyLong bool
}

// Matches reports whether a run passes a filter, but for its scores.
func (s *Summary) Matches(f filter.Filter) bool {
	is := func(wanted, value string) bool { return wanted == "" || wanted == value }
	return is(string(f.Status), string(s.Reading.Status)) && is(f.Source, s.Source) &&
		is(f.User, s.Reading.User) && is(f.Conversation, s.Reading.Conversation) &&
		!slices.ContainsFunc(f.Tags, func(tag digest.Tag) bool { return !slices.Contains(s.Terms, Term(tag)) })
}

// chosen is a choice as SQL, for a row named s. It has only the tests that are asked for, since each costs time to set up.
type chosen struct {
	Choice
	kind Kind
	args pgx.NamedArgs
	// test is all but the place, which is what the indexes of lists can decide.
	test string
	// terms are all that a run must have.
	terms []int64
}

const inPlace = `s.tenant = ANY (@tenants) AND s.kind = ANY (@kinds) AND s.status = ANY (@statuses)
	AND s.active_at >= @active_since AND s.started_at >= @since AND s.started_at < @until`

// choose puts a choice into SQL. A session is chosen by its own status, source and role, and otherwise by any run that it has events in.
func (s *Store) choose(ctx context.Context, c Choice, kind Kind, role aep.Role) (*chosen, error) {
	tenants, err := store.TenantsInView(ctx, s.db, c.Tenant)
	if err != nil {
		return nil, err
	}
	f, statuses := c.Filter, storedStatuses
	if f.Status != "" {
		statuses = []run.Status{f.Status}
	}
	c.Started = cmp.Or(c.Started, store.AllTime)
	c.ActiveSince = cmp.Or(c.ActiveSince, store.AllTime.Since)
	ownTags := slices.DeleteFunc([]digest.Tag{{Name: tagSource, Value: f.Source}, {Name: tagRole, Value: string(role)}}, func(t digest.Tag) bool { return t.Value == "" })
	own, ofRun := store.Column(ownTags, Term), store.Column(f.Tags, Term)
	q := &chosen{Choice: c, kind: kind, test: "true", terms: slices.Concat(ofRun, own), args: pgx.NamedArgs{
		"tenants": tenants, "kinds": []int16{int16(kind), int16(Session | Run)}, "statuses": store.Column(statuses, codeOf),
		"since": c.Started.Since, "until": c.Started.Until, "active_since": c.ActiveSince,
		"own_terms": own, "run_terms": ofRun, "user": f.User, "conversation": f.Conversation,
		"score_names":      store.Column(f.Scores, func(s filter.Score) string { return s.Name }),
		"score_least":      store.Column(f.Scores, func(s filter.Score) float64 { return s.Least }),
		"score_most":       store.Column(f.Scores, func(s filter.Score) float64 { return s.Most }),
		"score_categories": store.Column(f.Scores, func(s filter.Score) string { return s.Category }),
		"score_negated":    store.Column(f.Scores, func(s filter.Score) bool { return s.Negated }),
	}}
	if len(own) > 0 {
		q.test = `s.terms @> @own_terms`
	}
	switch test := runTest(f); {
	case test == "":
	case kind == Run:
		q.test += test
	default:
		// The inner s hides the session's row.
		q.test += ` AND CASE WHEN s.trace_key IS NOT NULL THEN true` + test + ` ELSE EXISTS (
			SELECT FROM members m WHERE m.session_key = s.session_key AND EXISTS (SELECT FROM summaries s WHERE s.trace_key = m.trace_key` + test + `)) END`
		if len(ofRun) > 0 {
			q.terms = ofRun
		}
	}
	return q, nil
}

// wantedScore is one of the filter's as a row, which the planner folds into the conditions.
func wantedScore(n int) string {
	return fmt.Sprintf(`(SELECT (@score_names::text[])[%[1]d], (@score_least::float8[])[%[1]d], (@score_most::float8[])[%[1]d],
		(@score_categories::text[])[%[1]d], (@score_negated::boolean[])[%[1]d]) wanted (name, low, high, category, negated)`, n+1)
}

// A score with a number and a category passes by either.
const scorePasses = `score.name = wanted.name AND coalesce(score.value BETWEEN wanted.low AND wanted.high OR score.category = wanted.category, false) <> wanted.negated`

// The test of whether any conversation has a score is made once. The name is not compared in an index, which would be the wrong one.
func hasScore(n int) string {
	passes := ` OFFSET 0) score, ` + wantedScore(n) + ` WHERE ` + scorePasses + ` OFFSET 0)`
	return `(EXISTS (SELECT FROM (SELECT name, value, category FROM scores WHERE trace_key = s.trace_key` + passes + `
		OR (SELECT true FROM scores WHERE tenant = ANY (@tenants) AND conversation IS NOT NULL ORDER BY tenant, conversation LIMIT 1) IS NOT NULL AND s.conversation <> ''
		AND EXISTS (SELECT FROM (SELECT name, value, category FROM scores WHERE tenant = s.tenant AND conversation = s.conversation` + passes + `)`
}

// runTest begins with AND, or is "".
func runTest(f filter.Filter) (sql string) {
	if len(f.Tags) > 0 {
		sql += ` AND s.terms @> @run_terms`
	}
	if f.User != "" {
		sql += ` AND s.user_id = @user`
	}
	if f.Conversation != "" {
		sql += ` AND s.conversation = @conversation`
	}
	for n := range f.Scores {
		sql += ` AND ` + hasScore(n)
	}
	return sql
}

// with returns the arguments of a statement: those of the choice, and some more.
func (q *chosen) with(more pgx.NamedArgs) []any {
	maps.Copy(q.args, more)
	return []any{q.args}
}
