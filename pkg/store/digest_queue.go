package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// A round claims stale workflows, digests them outside any transaction, stores
// the digests, and settles its claims. It never holds a lock that Append needs
// while it waits for anything, and a round that dies leaves only claims that lapse.
const (
	roundWorkflows = 500
	roundEvents    = 20_000
	claimTime      = 30 * time.Second
	claimPerEvent  = 100 * time.Microsecond
	pollPause      = 10 * time.Millisecond

	// CatchUpTime is the longest that CatchUp takes.
	CatchUpTime = 2 * time.Second
	// maxCatchUps leaves most of a process's connections to other reads.
	maxCatchUps = 2
)

// If a crash loses the last commits of a round, the workflows are stale again.
var digesting = ReadMode{indexesOnly + `, set_config('synchronous_commit', 'off', true)`, survey.timeout}

// digested is a workflow on its way through a round.
type digested struct {
	key                  record.Key
	tenant, id           string
	events               int64
	changedAt, claimedAt time.Time
	// active is the workflow's place in its list.
	active Place
	// digest is nil if the workflow is gone.
	digest *digest.Digest
}

// DigestDue digests a batch of the stale workflows whose turn has come, and
// returns how many it took, also with an error. Any number may run at once.
func (s *Store) DigestDue(ctx context.Context) (int, error) {
	// One that is still busy waits for a quiet second, but not for ever.
	return s.digestRound(ctx, `due_at <= now() AND (changed_at <= now() - interval '1 second' OR due_at <= now() - interval '1 minute')
		ORDER BY due_at`, nil)
}

// CatchUp digests what has changed in a tenant, or record.AllTenants, before the call.
// It reports whether it got through all of that within CatchUpTime.
func (s *Store) CatchUp(ctx context.Context, tenant string) (current bool, err error) {
	stale, began, err := s.staleSince(ctx, tenant, AllTime.Until, "true")
	if err != nil || !stale {
		return !stale && err == nil, err
	}
	// Rounds may outlive the caller, and have bounds of their own.
	waiting, cancel := context.WithTimeout(memory.WithMeter(ctx, nil), CatchUpTime)
	defer cancel()
	done := make(chan bool, 1)
	go func() { done <- s.catchUp(waiting, tenant, began) }()
	select {
	case current = <-done:
	case <-waiting.Done():
	}
	return current, ctx.Err()
}

// catchUp finishes the round that it is in when ctx ends, so that no work is lost.
func (s *Store) catchUp(ctx context.Context, tenant string, began time.Time) bool {
	var args arguments
	choice := args.ofTenant(tenant) + ` AND stale_since <= ` + args.add(began) + ` AND (claim IS NULL OR due_at <= now()) ORDER BY tenant, stale_since`
	for ctx.Err() == nil {
		taken := 0
		select {
		case catchUps <- struct{}{}:
			taken, _ = s.digestRound(context.WithoutCancel(ctx), choice, args) // what fails stays stale, for a digester to report
			<-catchUps
		case <-ctx.Done():
		}
		if stale, _, err := s.staleSince(ctx, tenant, began, "true"); err != nil || !stale {
			return err == nil
		}
		if taken > 0 {
			continue
		}
		// Others have the rest. One that keeps failing is not worth waiting for.
		if hopeful, _, _ := s.staleSince(ctx, tenant, began, "(attempts < 2 OR claim IS NULL)"); !hopeful {
			stale, _, err := s.staleSince(ctx, tenant, began, "true")
			return !stale && err == nil
		}
		time.Sleep(pollPause)
	}
	return false
}

var catchUps = make(chan struct{}, maxCatchUps)

// DigestsCurrent reports whether no workflow of a tenant, or of record.AllTenants, has changed since its digest.
func (s *Store) DigestsCurrent(ctx context.Context, tenant string) (bool, error) {
	stale, _, err := s.staleSince(ctx, tenant, AllTime.Until, "true")
	return !stale, err
}

// staleSince reports whether a digest has been stale since a time or longer, and Postgres's time now.
func (s *Store) staleSince(ctx context.Context, tenant string, since time.Time, condition string) (stale bool, now time.Time, err error) {
	var args arguments
	sql := `SELECT clock_timestamp() FROM stale_digests WHERE ` + args.ofTenant(tenant) + ` AND stale_since <= ` + args.add(since) + `
		AND ` + condition + ` ORDER BY tenant, stale_since LIMIT 1`
	found, err := ReadAll(ctx, s, Lookup, sql, args, func(t *time.Time) []any { return []any{t} })
	if len(found) == 0 {
		return false, now, err
	}
	return true, found[0], err
}

// Now is the time by Postgres's clock.
func (s *Store) Now(ctx context.Context) (now time.Time, err error) {
	err = s.pool.QueryRow(ctx, `SELECT clock_timestamp()`).Scan(&now)
	return now, err
}

// DigestShrunk digests, ahead of their turn, a batch of the workflows of a tenant
// that lost events before a time by Postgres's clock. It returns how many it took,
// and whether nothing is left that was derived from those events.
func (s *Store) DigestShrunk(ctx context.Context, tenant string, before time.Time) (taken int, clean bool, err error) {
	const shrunk, inOrder = `tenant = $1 AND shrunk_at <= $2`, ` ORDER BY tenant, shrunk_at`
	taken, err = s.digestRound(ctx, shrunk+` AND (claim IS NULL OR due_at <= now())`+inOrder, arguments{tenant, before})
	if err != nil {
		return taken, false, err
	}
	left, err := ReadAll(ctx, s, Lookup, `SELECT true FROM stale_digests WHERE `+shrunk+inOrder+` LIMIT 1`,
		[]any{tenant, before}, func(found *bool) []any { return []any{found} })
	return taken, err == nil && len(left) == 0, err
}

// DigestDelay is how long the stale workflow that is most overdue has been so.
func (s *Store) DigestDelay(ctx context.Context) (time.Duration, error) {
	found, err := ReadAll(ctx, s, Lookup, `SELECT now() - greatest(due_at, stale_since) FROM stale_digests ORDER BY due_at LIMIT 1`,
		nil, func(d *time.Duration) []any { return []any{d} })
	if len(found) == 0 {
		return 0, err
	}
	return max(found[0], 0), err
}

func (s *Store) digestRound(ctx context.Context, choice string, args arguments) (int, error) {
	claim := uuid.New()
	batch, err := s.claimStale(ctx, claim, choice, args)
	if err != nil || len(batch) == 0 {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, claimTime+time.Duration(batch[0].events)*claimPerEvent)
	defer cancel()
	if err = s.digestAndStore(ctx, claim, batch); err == nil {
		return len(batch), s.settle(ctx, claim, batch)
	}
	if len(batch) == 1 {
		// Its claim stays, and is the pause before the next attempt.
		return 1, fmt.Errorf("workflow %q of tenant %q: %w", batch[0].id, batch[0].tenant, err)
	}
	return len(batch), errors.Join(err, s.read(context.WithoutCancel(ctx), digesting, `
		UPDATE stale_digests SET claim = NULL, due_at = stale_since WHERE key = ANY (ARRAY(
			SELECT key FROM stale_digests WHERE key = ANY ($1) AND claim = $2 FOR UPDATE SKIP LOCKED))`,
		[]any{keysOf(batch), claim}, pgx.Rows.Err))
}

// largeRounds lets a process digest one large workflow at a time, since each may take hundreds of megabytes.
var largeRounds = make(chan struct{}, 1)

func (s *Store) digestAndStore(ctx context.Context, claim uuid.UUID, batch []*digested) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // or one workflow would end every consumer in turn
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	if batch[0].events > roundEvents {
		select {
		case largeRounds <- struct{}{}:
			defer func() { <-largeRounds }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if err := s.makeDigests(ctx, batch, (*digest.Digest).Add); err != nil {
		return err
	}
	return pgx.BeginTxFunc(ctx, s.pool, beginAppend, func(tx pgx.Tx) error { return storeDigests(ctx, tx, claim, batch) })
}

// claimStale takes workflows until they weigh roundEvents, and at least one. One
// that was in a failed round weighs as much as that, so it can fail no other again.
func (s *Store) claimStale(ctx context.Context, claim uuid.UUID, choice string, args arguments) (batch []*digested, err error) {
	args = append(arguments{}, args...)
	sql := fmt.Sprintf(`
		UPDATE stale_digests SET claim = %[1]s, attempts = attempts + 1,
			due_at = now() + least(attempts + 1, 20) * %[2]s::interval + events * %[3]s::interval
		WHERE key = ANY (ARRAY(
			SELECT key FROM (
				SELECT key, weight, sum(weight) OVER (ROWS UNBOUNDED PRECEDING) AS total FROM (
					SELECT key, CASE WHEN attempts > 0 THEN %[4]d ELSE events + 1 END AS weight
					FROM stale_digests WHERE %[5]s LIMIT %[6]d FOR UPDATE SKIP LOCKED
				) candidates
			) weighed WHERE total <= %[4]d OR total = weight))
		RETURNING key, tenant, id, events, changed_at, now()`,
		args.add(claim), args.add(claimTime), args.add(claimPerEvent), roundEvents, choice, roundWorkflows)
	err = s.read(ctx, digesting, sql, args, func(rows pgx.Rows) (err error) {
		batch, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (*digested, error) {
			w := &digested{}
			return w, row.Scan(&w.key, &w.tenant, &w.id, &w.events, &w.changedAt, &w.claimedAt)
		})
		return err
	})
	return batch, err
}

// settle takes workflows off the queue, or puts back those that have changed
// since they were claimed. It comes back for rows that a writer has locked.
func (s *Store) settle(ctx context.Context, claim uuid.UUID, batch []*digested) error {
	changes := make([]time.Time, len(batch))
	for i, w := range batch {
		changes[i] = w.changedAt
	}
	for {
		left, err := ReadAll(ctx, s, digesting, `
			WITH held AS MATERIALIZED (
				SELECT key, changed_at = seen AS same FROM unnest($1::uuid[], $2::timestamptz[]) w (wanted, seen),
					LATERAL (SELECT key, changed_at FROM stale_digests WHERE key = wanted AND claim = $3 FOR UPDATE SKIP LOCKED) q
			), finished AS (
				DELETE FROM stale_digests WHERE key = ANY (ARRAY(SELECT key FROM held WHERE same))
			), changed AS (
				UPDATE stale_digests SET claim = NULL, attempts = 0, shrunk_at = NULL, stale_since = $4, due_at = digest_due(events)
				WHERE key = ANY (ARRAY(SELECT key FROM held WHERE NOT same))
			)
			SELECT true FROM stale_digests WHERE key = ANY (ARRAY(SELECT unnest($1::uuid[]) EXCEPT SELECT key FROM held)) AND claim = $3`,
			[]any{keysOf(batch), changes, claim, batch[0].claimedAt}, func(locked *bool) []any { return []any{locked} })
		if err != nil || len(left) == 0 {
			return err
		}
		time.Sleep(pollPause)
	}
}

func keysOf(batch []*digested) []record.Key {
	keys := make([]record.Key, len(batch))
	for i, w := range batch {
		keys[i] = w.key
	}
	return keys
}
