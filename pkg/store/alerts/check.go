package alerts

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/outbox"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/query"
)

// Round is a checking of the rules that are due.
type Round struct {
	Shard store.Shard
	// By is when the windows end. All that had arrived by then must be stored.
	By time.Time
	// Interval is the least time between two checks of a rule.
	Interval time.Duration
	// TakingEventsSince is when the pipeline last started, or came back from an outage.
	TakingEventsSince time.Time
	// Budget is the time after which no further query is begun.
	Budget time.Duration
}

const (
	// A long window changes slowly, so it is checked once in each of so many parts, but at least every longestInterval.
	checksInWindow, longestInterval = 60, 5 * time.Minute
	// resendTime lets senders make up for an outage before a lack of events counts.
	resendTime = 2 * time.Minute
	// longestGap is how long an outage may part two checks of a short window, which then still show that a limit stayed crossed.
	longestGap = 15 * time.Minute
	// retryPause is for a rule whose runs were being read again or imported.
	retryPause = 2 * time.Second
)

// What Alert.Problem says.
const (
	problemStale   = "It waits while runs are read again, as after an upgrade or an erasure."
	problemImport  = "It waits while imported history would decide it."
	problemResend  = "It waits for senders to catch up, since the server has just started or was down."
	problemNoUsual = "It has too little history to know the usual level."
	problemFailed  = "Its last check failed. The consumer's log says why."
)

// FirstDue returns when the rule of a shard that has waited longest was due, or zero if none is by a time.
func (s *Store) FirstDue(ctx context.Context, shard store.Shard, by time.Time) (time.Time, error) {
	found, err := store.ReadAll(ctx, s.primary, store.Lookup, `
		SELECT greatest(due_at, updated_at) FROM alerts WHERE due_at <= $3 AND `+store.InShard+` ORDER BY due_at LIMIT 1`, shard.Args(by), store.Only[time.Time])
	if len(found) == 0 {
		return time.Time{}, err
	}
	return found[0], err
}

// check is one rule in a round.
type check struct {
	*stored
	due  time.Time
	told []entry
}

// Check judges some of the rules that are due, and reports whether there may be more. A rule that cannot be
// judged holds up no other, and its error is returned after the rest are saved.
func (s *Store) Check(ctx context.Context, round Round) (more bool, err error) {
	began := time.Now()
	due, err := read(ctx, s.primary, `SELECT `+columns+` FROM alerts WHERE due_at <= $3 AND `+store.InShard+` ORDER BY due_at LIMIT $4`,
		round.Shard.Args(round.By, MaxRules)...)
	if err != nil {
		return false, err
	}
	var done []*check
	for _, sharing := range share(due, round) {
		err = errors.Join(err, s.checkTogether(ctx, round, sharing))
		done = append(done, sharing...)
		if time.Since(began) > round.Budget {
			break
		}
	}
	return len(done) < len(due) || len(due) == MaxRules, errors.Join(err, s.commit(ctx, done))
}

// share groups the rules that one reading serves: those that differ only in their measures, limits and names.
func share(rules []*stored, round Round) (groups [][]*check) {
	places := map[string]int{}
	for _, a := range rules {
		asked := []any{a.tenant, a.Failures}
		if a.Query != nil {
			asked = append(asked, a.window.Minutes(), a.Query.Of, a.Query.Filters, a.Query.Only)
		}
		key := encode(asked)
		if _, known := places[key]; !known {
			places[key], groups = len(groups), append(groups, nil)
		}
		// Going by the clock keeps those that share a reading due together.
		interval := max(round.Interval, min(a.window/checksInWindow, longestInterval))
		groups[places[key]] = append(groups[places[key]], &check{stored: a, due: round.By.Truncate(interval).Add(interval)})
	}
	return groups
}

// unsettledError is a reason to judge again soon. Its text is the problem to show.
type unsettledError string

func (e unsettledError) Error() string { return string(e) }

func (s *Store) checkTogether(ctx context.Context, round Round, checks []*check) error {
	err := s.judge(ctx, round, checks)
	if err == nil {
		return nil
	}
	problem, due := problemFailed, checks[0].due
	if limit, ok := errors.AsType[*query.LimitError](err); ok {
		problem, due, err = limit.Message, round.By.Add(longestInterval), nil
	} else if reason, ok := errors.AsType[unsettledError](err); ok {
		problem, due, err = string(reason), round.By.Add(retryPause), nil
	}
	for _, c := range checks {
		c.state.Problem, c.due = problem, due
	}
	return err
}

// judge changes the checks only once it has read all that it needs.
func (s *Store) judge(ctx context.Context, round Round, checks []*check) error {
	tenant, read := checks[0].tenant, s.readQuery
	if checks[0].Failures != nil {
		read = s.readNews
	}
	imported, err := s.importedUntil(ctx, tenant)
	if err != nil {
		return err
	}
	decide, err := read(ctx, round, checks, imported)
	if err != nil {
		return err
	}
	switch meanwhile, err := s.importedUntil(ctx, tenant); {
	case err != nil:
		return err
	case meanwhile.After(imported) && meanwhile.After(round.By.Add(-day)):
		return unsettledError(problemImport)
	}
	switch stale, err := s.summaries.AnyStale(ctx, tenant); {
	case err != nil:
		return err
	case stale:
		return unsettledError(problemStale)
	}
	for _, c := range checks {
		c.state.Problem = ""
		decide(c)
	}
	return nil
}

func (s *Store) importedUntil(ctx context.Context, tenant string) (time.Time, error) {
	found, err := store.ReadAll(ctx, s.primary, store.Lookup, `SELECT coalesce(max(until), 'epoch') FROM imported_until WHERE tenant = $1`, []any{tenant}, store.Only[time.Time])
	if err != nil {
		return time.Time{}, err
	}
	return found[0], nil
}

// commit drops the check of a rule that has been checked, changed or deleted since it was read.
func (s *Store) commit(ctx context.Context, checks []*check) error {
	if len(checks) == 0 {
		return nil
	}
	return s.primary.Write(ctx, func(tx store.Tx) error {
		saved, err := store.ReadAll(ctx, tx, store.Lookup, `
			UPDATE alerts a SET state = u.state, due_at = u.due, version = a.version + 1
			FROM unnest($1::text[], $2::bigint[], $3::text[], $4::timestamptz[]) u (id, version, state, due)
			WHERE a.id = u.id AND a.version = u.version RETURNING a.id`, []any{
			store.Column(checks, func(c *check) string { return c.id }),
			store.Column(checks, func(c *check) int64 { return c.version }),
			store.Column(checks, func(c *check) string { return encode(c.state) }),
			store.Column(checks, func(c *check) time.Time { return c.due }),
		}, store.Only[string])
		if err != nil {
			return err
		}
		batch := &pgx.Batch{}
		for _, c := range checks {
			if len(c.told) == 0 || !slices.Contains(saved, c.id) {
				continue
			}
			queueHistory(batch, c.id, c.told)
			for _, e := range c.told {
				if !e.quiet {
					outbox.QueueNotice(batch, outbox.Audience{Tenant: c.tenant, WebhookIDs: c.WebhookIDs, Type: e.notice.Type}, *e.notice)
				}
			}
		}
		return tx.Send(ctx, batch)
	})
}

// SendTest queues a test for each webhook that a rule would call.
func (s *Store) SendTest(ctx context.Context, a aep.Alert) ([]aep.QueuedDelivery, error) {
	return outbox.New(s.primary).SendTest(ctx, outbox.Audience{Tenant: a.Tenant, WebhookIDs: a.WebhookIDs, Type: aep.NoticeFired},
		aep.Notice{AlertID: a.ID, Name: a.Name, Message: "Nothing has happened. This alert fires when: " + a.Description})
}
