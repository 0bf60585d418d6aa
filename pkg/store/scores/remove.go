package scores

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// stepScores is the most that one step deletes, which takes some tens of milliseconds.
const stepScores = 5000

// hasRun is whether the conversation of the score s has one.
const hasRun = `EXISTS (SELECT FROM summaries WHERE tenant = s.tenant AND conversation = s.conversation AND conversation <> '' AND kind >= 2 OFFSET 0)`

// QueuePruned deletes the scores of runs that are gone, and of those of their conversations that have no
// run left. Unless only is nil, it deletes none whose key is not in that. It must follow the statement that deletes the runs.
func QueuePruned(batch *pgx.Batch, runs, conversations, only []record.Key) {
	const isAllowed = `($2::uuid[] IS NULL OR key = ANY ($2))`
	if len(runs) > 0 {
		batch.Queue(`DELETE FROM scores WHERE trace_key = ANY ($1) AND `+isAllowed, runs, only)
	}
	if len(conversations) > 0 {
		batch.Queue(`DELETE FROM scores s WHERE conversation_key = ANY ($1) AND `+isAllowed+` AND NOT `+hasRun, conversations, only)
	}
}

// isOrphan is whether the score s has no run.
const isOrphan = `NOT EXISTS (SELECT FROM summaries WHERE trace_key = s.trace_key OFFSET 0) AND NOT ` + hasRun

// Orphans looks at some of a project's scores that arrived before cutoff, from after a place in the order of
// arrival, and returns the keys of those that have no run. next is the place to go on from, or nil at the end.
func (s *Store) Orphans(ctx context.Context, tenant, project string, cutoff time.Time, after store.Place) (keys []record.Key, next *store.Place, err error) {
	type old struct {
		store.Place
		key    record.Key
		orphan bool
	}
	page, err := store.ReadAll(ctx, s.db, store.Survey, `
		SELECT received_at, tie, key, `+isOrphan+` FROM scores s
		WHERE tenant = $1 AND project = $2 AND received_at < $3 AND (received_at, tie) > ($4, $5) ORDER BY received_at, tie LIMIT $6`,
		[]any{tenant, project, cutoff, after.Time, after.Seq, stepScores}, func(o *old) []any { return []any{&o.Time, &o.Seq, &o.key, &o.orphan} })
	for _, o := range page {
		if o.orphan {
			keys = append(keys, o.key)
		}
	}
	if len(page) == stepScores {
		next = &page[stepScores-1].Place
	}
	return keys, next, err
}

// DeleteOrphans deletes what Orphans has found, but for scores that have since been replaced or have got a run.
func (s *Store) DeleteOrphans(ctx context.Context, keys []record.Key, cutoff time.Time) error {
	return s.db.Write(ctx, func(tx store.Tx) error {
		_, err := tx.Exec(ctx, `DELETE FROM scores s WHERE key = ANY ($1) AND received_at < $2 AND `+isOrphan, keys, cutoff)
		return err
	})
}

// Loss says that an erasure has taken an event from a run or a conversation.
type Loss struct {
	// Subject is the key of that. A conversation keeps its scores if it has a run left.
	Subject        record.Key
	IsConversation bool
	// The event's session and run, one of which the erasure names, and its arrival.
	Session, Run record.Key
	Received     time.Time
}

// QueueLosses marks the subjects' scores for Erase. A comment may quote any event of a run, so one lost event is enough.
func QueueLosses(batch *pgx.Batch, losses []Loss) {
	if len(losses) == 0 {
		return
	}
	batch.Queue(`
		INSERT INTO erased_scores
		SELECT DISTINCT subject, cutoff, NOT is_conversation
		FROM unnest($1::uuid[], $2::boolean[], $3::uuid[], $4::uuid[], $5::timestamptz[]) l (subject, is_conversation, session, run, received_at),
			LATERAL (SELECT cutoff FROM erasures WHERE key IN (session, run) AND cutoff > received_at OFFSET 0) e
		ORDER BY 1, 2 ON CONFLICT DO NOTHING`,
		store.Column(losses, func(l Loss) record.Key { return l.Subject }), store.Column(losses, func(l Loss) bool { return l.IsConversation }),
		store.Column(losses, func(l Loss) record.Key { return l.Session }), store.Column(losses, func(l Loss) record.Key { return l.Run }),
		store.Column(losses, func(l Loss) time.Time { return l.Received }))
}

// Erase deletes some of the stored scores that an erasure covers, once its events are gone, and reports whether there may be more.
// Whether a conversation has a run left is known only when caughtUp: all that came before the erasure is out of the log.
func (s *Store) Erase(ctx context.Context, e record.Erasure, caughtUp bool) (more bool, err error) {
	batch := &pgx.Batch{}
	count := func(tag pgconn.CommandTag) error {
		more = more || tag.RowsAffected() > 0
		return nil
	}
	if e.Scope == record.ScopeTenant {
		batch.Queue(`DELETE FROM scores WHERE received_at < $2 AND key = ANY (ARRAY(SELECT key FROM scores WHERE tenant = $1 AND received_at < $2 LIMIT $3))`,
			e.Tenant, e.Cutoff, stepScores).Exec(count)
	} else {
		batch.Queue(`
			UPDATE erased_scores e SET certain = true WHERE cutoff = $1 AND NOT certain AND $2
				AND EXISTS (SELECT FROM scores s WHERE conversation_key = e.subject AND NOT `+hasRun+` OFFSET 0)`, e.Cutoff, caughtUp)
		batch.Queue(`
			DELETE FROM scores WHERE received_at < $1 AND key = ANY (ARRAY(
				SELECT key FROM (SELECT subject FROM erased_scores WHERE cutoff = $1 AND certain UNION ALL SELECT $2::uuid) e, LATERAL (
					SELECT key, received_at FROM scores WHERE trace_key = subject
					UNION ALL
					SELECT key, received_at FROM scores WHERE conversation_key = subject
				) s WHERE received_at < $1 LIMIT $3))`, e.Cutoff, e.Key(), stepScores).Exec(count)
	}
	err = s.db.Write(ctx, func(tx store.Tx) error { return tx.Send(ctx, batch) })
	return more, err
}
