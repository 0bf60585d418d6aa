package summaries

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// A source finds, by one index, the keys of all the rows that pass one part of a choice. It stops at @most.
type source struct {
	mode store.ReadMode
	sql  string
}

var (
	ofConversation = source{store.Survey, `
		SELECT trace_key FROM summaries WHERE tenant = ANY (@tenants) AND conversation = @conversation AND conversation <> '' AND kind >= 2 LIMIT @most`}
	ofUser = source{store.Survey, `
		SELECT trace_key FROM summaries WHERE tenant = ANY (@tenants) AND user_id = @user AND user_id <> '' AND kind >= 2 LIMIT @most`}
	withTerms = source{store.Inverted, `SELECT coalesce(trace_key, session_key) FROM summaries WHERE terms @> @terms LIMIT @most`}
	withScore = source{store.Survey, `
		SELECT found.* FROM ` + wantedScore(0) + `, unnest(@tenants::text[]) t, LATERAL (
			SELECT trace_key, conversation FROM scores WHERE NOT negated AND tenant = t AND name = wanted.name AND value BETWEEN low AND high
			UNION ALL
			SELECT trace_key, conversation FROM scores WHERE NOT negated AND tenant = t AND name = wanted.name AND wanted.category <> '' AND category = wanted.category
			UNION ALL
			SELECT trace_key, conversation FROM scores score WHERE negated AND tenant = t AND ` + scorePasses + `
		) score, LATERAL (
			SELECT score.trace_key WHERE score.trace_key IS NOT NULL
			UNION ALL
			SELECT trace_key FROM summaries WHERE tenant = t AND conversation = score.conversation AND conversation <> '' AND kind >= 2
		) found LIMIT @most`}
	inWindow = source{store.Survey, `
		SELECT key FROM unnest(@tenants::text[]) t, LATERAL (
			SELECT coalesce(trace_key, session_key) AS key FROM summaries WHERE tenant = t AND started_at >= @since AND started_at < @until ORDER BY started_at
		) s LIMIT @most`}
	longInWindow = source{store.Survey, `
		SELECT trace_key FROM unnest(@tenants::text[]) t, LATERAL (
			SELECT trace_key FROM summaries WHERE tenant = t AND kind >= 2 AND excerpt IS NOT NULL AND started_at >= @since AND started_at < @until ORDER BY started_at
		) s LIMIT @most`}
	lingeringInWindow = source{store.Survey, `
		SELECT key FROM unnest(@tenants::text[]) t, LATERAL (
			SELECT coalesce(trace_key, session_key) AS key FROM summaries
			WHERE tenant = t AND (updated_at - started_at > interval '10 minutes' OR started_at - active_at > interval '10 minutes')
				AND updated_at >= @since AND started_at >= @since AND started_at < @until ORDER BY updated_at
		) s LIMIT @most`}
	withStatus = source{store.Survey, `
		SELECT key FROM unnest(@tenants::text[]) t, unnest(@kinds::smallint[]) k, unnest(@statuses::smallint[]) st, LATERAL (
			SELECT coalesce(trace_key, session_key) AS key FROM summaries WHERE tenant = t AND kind = k AND status = st AND active_at >= @active_since ORDER BY active_at
		) s LIMIT @most`}
)

// tested returns the sources for the parts of a choice that its test has, those that tend to have fewest rows first.
func (q *chosen) tested() (sources []source) {
	f := q.Filter
	if f.Conversation != "" {
		sources = append(sources, ofConversation)
	}
	if f.User != "" {
		sources = append(sources, ofUser)
	}
	if len(f.Scores) > 0 {
		sources = append(sources, withScore)
	}
	if len(q.terms) > 0 {
		sources = append(sources, withTerms)
	}
	return sources
}

// sources is tested, and those for the place.
func (q *chosen) sources() []source {
	sources := q.tested()
	if q.Started != store.AllTime {
		sources = append(sources, inWindow)
	}
	if q.Filter.Status != "" || !q.ActiveSince.Equal(store.AllTime.Since) {
		sources = append(sources, withStatus)
	}
	return sources
}

// candidates returns keys that lead to all the chosen rows, if some source has fewer than most.
func (s *Store) candidates(ctx context.Context, q *chosen, sources []source, most int) (keys []record.Key, few bool, err error) {
	for _, from := range sources {
		free := memory.MeterOf(ctx).Mark()
		keys, err := store.ReadAll(ctx, s.db, from.mode, from.sql, q.with(pgx.NamedArgs{"terms": q.ownTerms(), "most": most}),
			func(key *record.Key) []any { return []any{(*someKey)(key)} })
		if err != nil || len(keys) < most {
			return keys, true, err
		}
		free()
	}
	return nil, false, nil
}

// ownTerms adds the tenant's to the terms, which spares a search the rows of others.
func (q *chosen) ownTerms() []int64 {
	if q.Tenant == record.AllTenants {
		return q.terms
	}
	return append(slices.Clip(q.terms), Term(digest.Tag{Name: tagTenant, Value: q.Tenant}))
}

// amongKeys is what follows FROM in a statement for the chosen rows that @keys lead to. The subquery keeps the planner to the index of keys.
func (q *chosen) amongKeys() string {
	rows := `SELECT * FROM summaries WHERE trace_key = ANY (@keys)`
	if q.kind == Session {
		rows = `SELECT * FROM summaries WHERE session_key = ANY (@keys::uuid[]
			|| ARRAY(SELECT session_key FROM summaries WHERE trace_key = ANY (@keys)) || ARRAY(SELECT session_key FROM members WHERE trace_key = ANY (@keys)))`
	}
	return `(` + rows + ` OFFSET 0) s WHERE ` + inPlace + ` AND ` + q.test
}
