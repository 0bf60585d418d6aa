package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// reach says that a removal covers all of a project's events before cutoff, or
// with no project, all of its tenant's.
type reach struct {
	project string
	cutoff  time.Time
}

// planWhole looks at the next few events for workflows that can go at one
// stroke. In order of arrival, a step would take a few events from each of
// hundreds of workflows, and every such step has their summaries and digests redone.
func (r *Removal) planWhole(ctx context.Context, tx pgx.Tx, p *plan) error {
	next, err := r.source.page(ctx, tx, r.after, max(r.StepEvents/4, 1))
	if err != nil || len(next) == 0 {
		return err
	}
	ids, err := readIDs(ctx, tx, r.tenant, next)
	if err != nil {
		return err
	}
	var traces []record.Key
	listed := map[record.Key]bool{}
	for _, v := range next {
		if !listed[v.trace] {
			listed[v.trace], traces = true, append(traces, v.trace)
		}
	}
	rows, _ := tx.Query(ctx, `
		SELECT '', e.time, `+victimColumns+` FROM (
			SELECT *, sum(event_count) OVER (ROWS UNBOUNDED PRECEDING) AS total
			FROM unnest($1::uuid[], $2::text[]) t (wanted, trace), LATERAL (
				SELECT key, id, tenant, started_at AS since, updated_at AS until, event_count FROM workflows
				WHERE id = trace AND key = wanted AND heard_at < $3 AND event_count <= 5 * $4 LIMIT 1
			) w
		) u, `+ofWorkflows+`
		WHERE (total <= $4 OR total = event_count) AND $5 IN ('', e.project)`,
		traces, Column(traces, func(key record.Key) string { return ids[key] }), r.reach.cutoff, r.StepEvents, r.reach.project)
	page, err := pgx.CollectRows(rows, scanVictim)
	if err == nil && len(page) > 0 {
		err = r.choose(ctx, tx, p, page)
	}
	// What lies between those workflows is still to come.
	p.after = next[0].cursor
	p.after.seq--
	return err
}
