package dedupe

import (
	"cmp"
	"context"
	"slices"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
)

const (
	// receiptBytes of base32 are 60 random bits, which no two claims of a tenant share within a TTL.
	receiptBytes = 12
	// neverDone is the receipt on the id of an event with an idempotency key.
	// That event may be dropped for its key, so the entry does not show that the id is stored.
	neverDone = "------------"

	// A claim waits up to conflictWait for another on the same idempotency key, and looks after each conflictPause.
	conflictWait, conflictPause = 500 * time.Millisecond, 5 * time.Millisecond
)

func entryKey(tenant string, key record.Key) string {
	return "aep:seen:" + string(key[:]) + ":" + tenant
}

func receiptKey(tenant, receipt string) string { return "aep:ack:{" + tenant + "}:" + receipt }

// Seen reports for each record whether a copy of it was claimed lately. It
// makes no entry. Without Redis, it reports false for all.
func (f *Filter) Seen(records []*record.Record) []bool {
	replies := make([][]*goredis.IntCmd, len(records))
	_ = f.redis.Exchange(func(ctx context.Context, pipe redis.Pipeline) {
		for i, r := range records {
			for _, key := range r.Keys() {
				replies[i] = append(replies[i], pipe.Exists(ctx, entryKey(r.Tenant, key)))
			}
		}
	})
	seen := make([]bool, len(records))
	for i := range seen {
		seen[i] = slices.ContainsFunc(replies[i], func(reply *goredis.IntCmd) bool { return reply.Val() > 0 })
	}
	return seen
}

// Forget deletes a tenant's entries for the given event and operation keys, so
// that those events count as new again. That is always safe.
func Forget(conn *redis.Conn, tenant string, keys []record.Key) error {
	// Short pipelines keep ingest from waiting behind them.
	for some := range slices.Chunk(keys, 250) {
		if err := conn.Exchange(func(ctx context.Context, pipe redis.Pipeline) {
			for _, key := range some { // one at a time, since a Cluster spreads them over its slots
				pipe.Del(ctx, entryKey(tenant, key))
			}
		}); err != nil {
			return err
		}
	}
	return nil
}

// entry is one attempt to set a dedupe key. A value is a receipt, followed for an
// idempotency key by the id of its first event.
type entry struct {
	key, ours string
	// found is what the key held already, or "" if it was free and now holds ours.
	found string
}

func (e entry) foundReceipt() string { return e.found[:min(len(e.found), receiptBytes)] }
func (e entry) foundID() string      { return e.found[min(len(e.found), receiptBytes):] }

// recordEntries has a zero operation for a record with no idempotency key.
type recordEntries struct{ id, operation entry }

func (c *Claim) setEntries(records []*record.Record) []recordEntries {
	entries := make([]recordEntries, len(records))
	attempts := make([]*entry, 0, len(records))
	for i, r := range records {
		e := &entries[i]
		e.id = entry{key: entryKey(r.Tenant, record.EventKey(r.Tenant, r.ID)), ours: c.receipt}
		attempts = append(attempts, &e.id)
		if operation, ok := r.OperationKey(); ok {
			e.id.ours, e.operation = neverDone, entry{key: entryKey(r.Tenant, operation), ours: c.receipt + r.ID}
			attempts = append(attempts, &e.operation)
		}
	}
	replies := make([]*goredis.StringCmd, len(attempts))
	send := c.filter.redis.Exchange
	if len(attempts) > len(records) {
		send = c.filter.exchangeShared
	}
	err := send(func(ctx context.Context, pipe redis.Pipeline) {
		var ttl any = c.filter.ttl.Milliseconds()
		for i, e := range attempts {
			replies[i] = goredis.NewStringCmd(ctx, "set", e.key, e.ours, "nx", "get", "px", ttl)
			_ = pipe.Process(ctx, replies[i]) // only queues
		}
	})
	if err != nil {
		findOwnEntries(attempts)
		return entries
	}
	for i, e := range attempts {
		e.found = replies[i].Val()
	}
	c.ignoreRepeatedCommands(attempts)
	return entries
}

// findOwnEntries answers as an empty Redis would, so that a claim still knows its own repeats.
func findOwnEntries(attempts []*entry) {
	set := make(map[string]string, len(attempts))
	for _, e := range attempts {
		e.found = set[e.key]
		set[e.key] = cmp.Or(e.found, e.ours)
	}
}

// exchange is one claim's part of a shared round trip.
type exchange struct {
	queue func(context.Context, redis.Pipeline)
	err   error
}

// exchangeShared is for claims with idempotency keys. Since they may wait, they
// are made a request at a time, and not for many requests together.
func (f *Filter) exchangeShared(queue func(context.Context, redis.Pipeline)) error {
	e := &exchange{queue: queue}
	f.rounds.Do(e)
	return e.err
}

func (f *Filter) exchangeAll(exchanges []*exchange) {
	err := f.redis.Exchange(func(ctx context.Context, pipe redis.Pipeline) {
		for _, e := range exchanges {
			e.queue(ctx, pipe)
		}
	})
	for _, e := range exchanges {
		e.err = err
	}
}

// ignoreRepeatedCommands undoes the effect of commands that Redis ran twice, as it may
// when the Cluster client or a proxy loses a connection. The first attempt on a
// key then finds its own entry, which would pass for a copy that is on its way.
func (c *Claim) ignoreRepeatedCommands(attempts []*entry) {
	ours := func(e *entry) bool { return e.foundReceipt() == c.receipt }
	if !slices.ContainsFunc(attempts, ours) {
		return
	}
	attempted := make(map[string]bool, len(attempts))
	for _, e := range attempts {
		if ours(e) && !attempted[e.key] {
			e.found = ""
		}
		attempted[e.key] = true
	}
}

// findReceipts looks up the receipts that are named by the entries found.
//
// If a pending entry is for another id under the same idempotency key, it waits
// a little for that receipt. Otherwise either event might reach Kafka first,
// and the replies could not name the survivor.
func (c *Claim) findReceipts(records []*record.Record, entries []recordEntries) {
	for deadline := time.Now().Add(conflictWait); ; time.Sleep(conflictPause) {
		asked, conflicts := map[string]*goredis.StringCmd{}, []string{}
		for i, r := range records {
			for _, e := range []entry{entries[i].id, entries[i].operation} {
				if e.found == "" || e.found == neverDone || c.isDone(r.Tenant, e) {
					continue
				}
				key := receiptKey(r.Tenant, e.foundReceipt())
				asked[key] = nil
				if e.foundID() != "" && e.foundID() != r.ID {
					conflicts = append(conflicts, key)
				}
			}
		}
		if len(asked) == 0 {
			return
		}
		if err := c.filter.redis.Exchange(func(ctx context.Context, pipe redis.Pipeline) {
			for key := range asked {
				asked[key] = pipe.Get(ctx, key)
			}
		}); err != nil {
			return
		}
		for key, reply := range asked {
			c.done[key] = reply.Err() == nil
		}
		if !slices.ContainsFunc(conflicts, func(key string) bool { return !c.done[key] }) || time.Now().After(deadline) {
			return
		}
	}
}
