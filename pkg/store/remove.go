package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

const (
	defaultStepEvents = 2000
	removalBytes      = 16 << 20
	// stepRecount bounds the surviving events that a step reads, unless one summary alone has more.
	stepRecount = 50_000
	stepTimeout = 2 * time.Minute
)

// Removed counts what a removal has deleted.
type Removed struct{ Events, Sessions int64 }

// Removal deletes a set of one tenant's events, in steps. It is the only way
// out for events. Each step leaves every summary and counter right, so a
// removal may be dropped at any point and begun again.
//
// A summary takes some of its values from single events, its witnesses: the
// earliest, the latest and so on. Deleting another event only lowers its
// counts, but deleting a witness takes a recount of all that it has left. So a
// first pass spares the witnesses, and a second takes them. However many steps
// a summary's events span, it is recounted at most once for each witness.
type Removal struct {
	// StepEvents is the most events that a step deletes, unless they are one whole workflow.
	StepEvents int
	Removed

	store  *Store
	tenant string
	source source
	// reach, if set, lets workflows go whole, ahead of their turn in source.
	reach   *reach
	erasure uuid.UUID
	// beforeDelete, if set, must succeed for a step to go on.
	beforeDelete func(context.Context, *plan) error

	after              cursor
	spared, secondPass bool
}

func (s *Store) newRemoval(tenant string, from source) *Removal {
	return &Removal{StepEvents: defaultStepEvents, store: s, tenant: tenant, source: from, after: firstCursor}
}

// Step deletes some more, and reports whether nothing is left. After an error it may be called again.
func (r *Removal) Step(ctx context.Context) (done bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()

	var p plan
	if err := r.store.Maintain(ctx, pgx.RepeatableRead, func(tx pgx.Tx) error { return r.plan(ctx, tx, &p) }); err != nil {
		return false, err
	}
	// Here p.victims is exactly what will go, and no lock is held.
	if r.beforeDelete != nil {
		if err := r.beforeDelete(ctx, &p); err != nil {
			return false, err
		}
	}
	if len(p.victims) > 0 {
		var removed Removed
		if err := r.store.Maintain(ctx, pgx.ReadCommitted, func(tx pgx.Tx) (err error) {
			removed, err = r.delete(ctx, tx, &p)
			return err
		}); err != nil {
			return false, err
		}
		r.Events, r.Sessions = r.Events+removed.Events, r.Sessions+removed.Sessions
	}

	if r.after = p.after; !p.last {
		return false, nil
	}
	if r.spared && !r.secondPass {
		r.after, r.secondPass = firstCursor, true
		return false, nil
	}
	return true, nil
}

// Maintain runs a transaction whose plans keep to the indexes, whatever the
// statistics say, and which EndStuckWriters ends if its process freezes.
func (s *Store) Maintain(ctx context.Context, isolation pgx.TxIsoLevel, work func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: isolation}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `
			SET LOCAL application_name = '`+writerName+`'; SET LOCAL plan_cache_mode = force_custom_plan;
			SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_sort = off;
			SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off;
			SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0`); err != nil {
			return err
		}
		return work(tx)
	})
}

// plan is what one step is to delete.
type plan struct {
	victims []victim
	// spared are the witnesses among them that are left for the second pass.
	spared []victim
	// ids has the session or trace id for each key that the victims have.
	ids   map[record.Key]string
	after cursor
	last  bool
}

func (r *Removal) plan(ctx context.Context, tx pgx.Tx, p *plan) error {
	if r.reach != nil {
		if err := r.planWhole(ctx, tx, p); err != nil || len(p.victims) > 0 {
			return err
		}
		*p = plan{after: r.after}
	}
	page, err := r.source.page(ctx, tx, r.after, r.StepEvents)
	if p.last = len(page) < r.StepEvents; err != nil || len(page) == 0 {
		return err
	}
	return r.choose(ctx, tx, p, page)
}

// choose takes as much of a page as one step may delete.
func (r *Removal) choose(ctx context.Context, tx pgx.Tx, p *plan, page []victim) (err error) {
	bytes := 0
	for i, v := range page {
		if bytes += v.bytes; bytes > removalBytes && i > 0 {
			page, p.last = page[:i], false
			break
		}
	}
	if p.ids, err = readIDs(ctx, tx, r.tenant, page); err != nil {
		return err
	}
	summaries, err := readSummaries(ctx, tx, page, p.ids, "")
	if err != nil {
		return err
	}
	for _, v := range page {
		summaries[v.session].events--
		summaries[v.trace].events--
	}

	toRead, recounted := int64(0), map[*summaryState]bool{}
	for _, v := range page {
		var witnessed []*summaryState
		for _, s := range [...]*summaryState{summaries[v.session], summaries[v.trace]} {
			if s.events > 0 && slices.Contains(s.witnesses, v.seq) {
				witnessed = append(witnessed, s)
			}
		}
		if len(witnessed) > 0 && !r.secondPass {
			r.spared, p.spared, p.after = true, append(p.spared, v), v.cursor
			continue
		}
		for _, s := range witnessed {
			if !recounted[s] {
				recounted[s], toRead = true, toRead+s.events
			}
		}
		if toRead > stepRecount && len(p.victims) > 0 && len(recounted) > 2 {
			p.last = false
			break
		}
		p.victims, p.after = append(p.victims, v), v.cursor
	}
	return nil
}

// readIDs learns the ids behind the victims' keys. Only an event's JSON has
// them, so it reads that of one event for each session and trace.
func readIDs(ctx context.Context, tx pgx.Tx, tenant string, victims []victim) (map[record.Key]string, error) {
	ids := map[record.Key]string{}
	var samples []record.Key
	for _, v := range victims {
		_, hasSession := ids[v.session]
		if _, hasTrace := ids[v.trace]; !hasSession || !hasTrace {
			ids[v.session], ids[v.trace], samples = "", "", append(samples, v.key)
		}
	}
	rows, _ := tx.Query(ctx, `SELECT session_key, trace_key, body FROM events WHERE key = ANY($1)`, samples)
	var session, trace record.Key
	var body eventJSON
	_, err := pgx.ForEachRow(rows, []any{&session, &trace, &body}, func() error {
		header := body.header()
		if session != record.SessionKey(tenant, header.SessionID) || trace != record.TraceKey(tenant, header.TraceID) {
			return fmt.Errorf("an event with session_key %s does not hold the ids it was stored under", uuid.UUID(session))
		}
		ids[session], ids[trace] = header.SessionID, header.TraceID
		return nil
	})
	return ids, err
}

// delete takes its locks in the order that Append does. Removals go one at a
// time, so they need no order among the events.
func (r *Removal) delete(ctx context.Context, tx pgx.Tx, p *plan) (Removed, error) {
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, RemovalLock); err != nil {
		return Removed{}, err
	}
	rows, err := deleteEvents(ctx, tx, r.tenant, p.victims)
	if err != nil || len(rows) == 0 {
		return Removed{}, err
	}
	changes := countEvents(rows, -1)
	sessions, err := subtractSummaries(ctx, tx, rows, p.ids, changes)
	if err != nil {
		return Removed{}, err
	}

	last := &pgx.Batch{}
	queueOutboxRemoval(last, rows)
	queueStaleMarks(last, rows)
	changes.queueRemoval(last, r.tenant)
	last.Queue(`UPDATE erasures SET events_deleted = events_deleted + $2, sessions_deleted = sessions_deleted + $3 WHERE id = $1`,
		r.erasure, len(rows), sessions)
	return Removed{Events: int64(len(rows)), Sessions: sessions}, tx.SendBatch(ctx, last).Close()
}

// deleteEvents checks seq, since an event may have gone and been sent anew since the plan.
func deleteEvents(ctx context.Context, tx pgx.Tx, tenant string, victims []victim) ([]*eventRow, error) {
	keys, seqs := make([]record.Key, len(victims)), make([]int64, len(victims))
	for i, v := range victims {
		keys[i], seqs[i] = v.key, v.seq
	}
	rows, _ := tx.Query(ctx, `
		DELETE FROM events e USING unnest($1::uuid[], $2::bigint[]) v (key, seq) WHERE e.key = v.key AND e.seq = v.seq
		RETURNING `+rowColumns, keys, seqs)
	return pgx.CollectRows(rows, func(result pgx.CollectableRow) (*eventRow, error) { return scanRow(result, tenant) })
}
