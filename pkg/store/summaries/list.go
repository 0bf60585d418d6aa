package summaries

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
)

// Listing chooses a page of sessions or runs, newest activity first.
type Listing struct {
	Kind Kind
	// Tenant may be record.AllTenants.
	Tenant string
	// Status lets everything through while it is empty.
	Status run.Status
	// Tags must all be there.
	Tags []digest.Tag
	// Started is when the earliest event must lie, and ActiveSince how recent the latest must be.
	Started     store.Window
	ActiveSince time.Time
	// After is the Active place of the last item of the page before, if any.
	After *store.Place
	Limit int
}

// maxWalk is how far down a range of the index a list looks for its tags, which takes about a millisecond.
const maxWalk = 1000

// The index has a range for each tenant, kind and status. This merges the ranges whose first rows are newest, and walks no
// further than $9 rows in any. Where it leaves a range unread, the last row that it did read is in the result, marked as cut.
const walkRanges = `
	WITH ranges AS (
		SELECT t, k, st, row_number() OVER (ORDER BY active_at DESC, seq DESC) AS rank
		FROM unnest($1::text[]) t, unnest($2::smallint[]) k, unnest($3::smallint[]) st, LATERAL (
			SELECT active_at, seq FROM summaries WHERE tenant = t AND kind = k AND status = st
				AND (active_at, seq) < ($4, $5) AND active_at >= $6 AND started_at >= $7 AND started_at < $8
			ORDER BY active_at DESC, seq DESC LIMIT 1
		) head ORDER BY rank LIMIT $11::bigint + 1
	)
	SELECT ` + columns + `, matches, cut FROM (SELECT t, k, st, CASE WHEN rank > $11 THEN 1 ELSE $9::bigint END AS walk FROM ranges) r, LATERAL (
		SELECT * FROM (
			SELECT *, terms @> $10 AS matches, row_number() OVER (ORDER BY active_at DESC, seq DESC ROWS UNBOUNDED PRECEDING) = walk AS cut
			FROM summaries WHERE tenant = t AND kind = k AND status = st
				AND (active_at, seq) < ($4, $5) AND active_at >= $6 AND started_at >= $7 AND started_at < $8
			ORDER BY active_at DESC, seq DESC LIMIT walk
		) walked WHERE matches OR cut LIMIT $11
	) s ORDER BY active_at DESC, seq DESC LIMIT $11`

// The subquery keeps the planner to the index of terms.
const searchTerms = `
	SELECT ` + columns + ` FROM (SELECT * FROM summaries WHERE terms @> $9 OFFSET 0) s
	WHERE tenant = ANY ($1) AND kind = ANY ($2) AND status = ANY ($3)
		AND (active_at, seq) < ($4, $5) AND active_at >= $6 AND started_at >= $7 AND started_at < $8
	ORDER BY active_at DESC, seq DESC LIMIT $10`

// List returns a page. Tags that are common are soon met in order of activity, and rare ones are quickly sorted.
func (s *Store) List(ctx context.Context, l Listing) ([]Summary, error) {
	tenants, err := store.TenantsInView(ctx, s.db, l.Tenant)
	if err != nil {
		return nil, err
	}
	statuses := storedStatuses
	if l.Status != "" {
		statuses = []run.Status{l.Status}
	}
	after, terms := cmp.Or(l.After, &store.Place{Time: store.AllTime.Until}), store.Column(l.Tags, Term)
	args := []any{
		tenants, []int16{int16(l.Kind), int16(Session | Run)}, store.Column(statuses, codeOf),
		after.Time, after.Seq, l.ActiveSince, l.Started.Since, l.Started.Until,
	}

	type walked struct {
		Summary
		matches, cut bool
	}
	rows, err := store.ReadAll(ctx, s.db, store.Lookup, walkRanges, append(args, max(maxWalk, l.Limit), terms, l.Limit),
		func(w *walked) []any { return append(w.fields(), &w.matches, &w.cut) })
	cut := slices.IndexFunc(rows, func(w walked) bool { return w.cut })
	if err != nil || cut < 0 || cut == l.Limit-1 && rows[cut].matches {
		return store.Column(rows, func(w walked) Summary { return w.Summary }), err
	}

	if l.Tenant != record.AllTenants {
		terms = append(terms, Term(digest.Tag{Name: TagTenant, Value: l.Tenant}))
	}
	return store.ReadAll(ctx, s.db, store.Inverted, searchTerms, append(args, terms, l.Limit), (*Summary).fields)
}
