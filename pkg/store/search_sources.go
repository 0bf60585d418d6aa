package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
)

const (
	// Past maxCandidates workflows, hits are so common that reading in order of arrival finds a page sooner.
	maxCandidates = 5000
	// A candidate is read in one step, which must not take much longer than a budget.
	maxCandidateEvents     = 200_000
	firstScan, longestScan = 128, 8192
)

var termsTable = digestTable{"workflow_terms", []string{"tenant", "id", "terms"}, func(w *digested, add func(...any)) {
	add(w.tenant, w.id, termBits(&w.digest.Terms))
}}

func termBits(terms *digest.Terms) pgtype.Bits {
	return pgtype.Bits{Bytes: terms[:], Len: int32(8 * len(terms)), Valid: true}
}

// candidate is a workflow that may hold a hit.
type candidate struct {
	tenant, id  string
	events, seq int64
}

// newest holds because no event arrived later than its seq says; see nextSeq.
func (c candidate) newest() time.Time { return time.UnixMicro(c.seq / config.MaxPartitions) }

// sources are the workflows that may hold a hit if those are few, and else each project's events.
func (s *scan) sources(ctx context.Context) ([]*scanSource, error) {
	var args arguments
	type project struct{ tenant, id string }
	projects, err := ReadAll(ctx, s.store, Lookup, `SELECT DISTINCT tenant, project FROM totals WHERE project <> '' AND `+args.ofTenant(s.Tenant),
		args, func(p *project) []any { return []any{&p.tenant, &p.id} })
	if err != nil {
		return nil, err
	}
	newest := s.start.Time
	if candidates, narrowed, err := s.candidates(ctx); err != nil {
		return nil, err
	} else if narrowed {
		if len(candidates) == 0 {
			return nil, nil
		}
		slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.seq, a.seq) })
		if len(candidates) <= maxCandidates && !slices.ContainsFunc(candidates, func(c candidate) bool { return c.events > maxCandidateEvents }) {
			return []*scanSource{s.workflowSource(candidates)}, nil
		}
		if candidates[0].newest().Before(newest) {
			newest = candidates[0].newest()
		}
	}
	return Column(projects, func(p project) *scanSource { return s.projectSource(p.tenant, p.id, newest) }), nil
}

// candidates returns every workflow that may hold a hit or, if there are more
// than maxCandidates, some with the newest among them. It may also give up.
func (s *scan) candidates(ctx context.Context) (candidates []candidate, narrowed bool, err error) {
	var terms digest.Terms
	terms.Add(&s.Pattern)
	fields := func(c *candidate) []any { return []any{&c.tenant, &c.id, &c.events, &c.seq} }
	const overlaps = `started_at < $2 AND updated_at >= $1`

	if terms != (digest.Terms{}) {
		// One statement, so that a workflow cannot slip from stale to digested unseen.
		args := arguments{s.Window.Since, s.Window.Until, termBits(&terms), maxCandidates + 1}
		candidates, err = ReadAll(ctx, s.store, survey, fmt.Sprintf(`
			WITH likely AS MATERIALIZED (
				(SELECT tenant, id FROM workflow_terms WHERE %[1]s AND terms & $3::varbit = $3::varbit LIMIT $4)
				UNION (SELECT tenant, id FROM stale_digests WHERE %[1]s LIMIT $4)
			)
			SELECT '', '', 0, 0 WHERE (SELECT count(*) FROM likely) >= $4
			UNION ALL
			SELECT w.* FROM likely l (owner, trace), LATERAL (
				SELECT tenant, id, event_count, seq FROM workflows WHERE tenant = owner AND %[2]s AND %[3]s
			) w WHERE (SELECT count(*) FROM likely) < $4`, args.ofTenant(s.Tenant), overlaps, byIndexOn("id", "trace")), args, fields)
		if tooMany := slices.Contains(candidates, candidate{}); err != nil || !tooMany {
			return candidates, true, err
		}
	}
	if s.Window == AllTime {
		return nil, false, nil
	}
	args := arguments{s.Window.Since, s.Window.Until, maxCandidates + 1}
	candidates, err = ReadAll(ctx, s.store, survey,
		`SELECT tenant, id, event_count, seq FROM workflows WHERE `+overlaps+` AND `+args.ofTenant(s.Tenant)+` ORDER BY seq DESC LIMIT $3`, args, fields)
	return candidates, true, err
}

func (s *scan) workflowSource(candidates []candidate) *scanSource {
	src, size := &scanSource{newest: candidates[0].newest()}, firstScan
	src.read = func(ctx context.Context) (bool, error) {
		var step []candidate
		for events := int64(0); len(candidates) > 0 && events < int64(size); candidates = candidates[1:] {
			step, events = append(step, candidates[0]), events+candidates[0].events
		}
		_, _, err := s.visit(ctx, `
			SELECT e.* FROM unnest($4::text[], $5::text[], $6::uuid[]) w (owner, trace, wanted),
				LATERAL (SELECT session_id FROM workflow_sessions WHERE tenant = owner AND trace_id = trace ORDER BY session_id) m,
				LATERAL (SELECT key AS session FROM sessions WHERE tenant = owner AND `+byIndexOn("id", "session_id")+`) s,
				LATERAL (SELECT `+scanColumns+` FROM events
					WHERE session_key = session AND time >= $1 AND time < $2 AND trace_key = wanted ORDER BY time, seq) e`,
			Column(step, func(c candidate) string { return c.tenant }), Column(step, func(c candidate) string { return c.id }),
			Column(step, func(c candidate) record.Key { return record.TraceKey(c.tenant, c.id) }))
		if size = min(2*size, longestScan); len(candidates) > 0 {
			src.newest = candidates[0].newest()
		}
		return len(candidates) > 0, err
	}
	return src
}

func (s *scan) projectSource(tenant, project string, newest time.Time) *scanSource {
	src, size := &scanSource{newest: newest}, firstScan
	src.read = func(ctx context.Context) (bool, error) {
		// With ties, a step ends on a whole millisecond.
		rows, last, err := s.visit(ctx, `
			SELECT `+scanColumns+` FROM events WHERE tenant = $4 AND project = $5 AND received_at <= $6
			ORDER BY received_at DESC FETCH FIRST ($7::bigint) ROWS WITH TIES`, tenant, project, src.newest, size)
		more := rows >= size
		src.newest, size = last.Add(-time.Microsecond), min(2*size, longestScan)
		return more, err
	}
	return src
}
