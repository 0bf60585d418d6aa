package dedupe

import (
	"context"
	"slices"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
)

const (
	receiptBytes = 12
	// neverDone is the receipt on the id of an event with an idempotency key.
	// That event may be dropped for its key, so the mark cannot vouch for the id.
	neverDone = "------------"

	rivalWait, rivalPause = 500 * time.Millisecond, 5 * time.Millisecond
)

func markKey(tenant string, key record.Key) string {
	return "aep:seen:" + string(key[:]) + ":" + tenant
}

func receiptKey(tenant, receipt string) string { return "aep:ack:{" + tenant + "}:" + receipt }

// Marked reports for each record whether a copy of it was claimed lately. It
// makes no mark. Without Redis, none was.
func (f *Filter) Marked(records []*record.Record) []bool {
	replies := make([][]*goredis.IntCmd, len(records))
	_ = f.redis.Exchange(func(ctx context.Context, pipe goredis.Pipeliner) {
		for i, r := range records {
			for _, key := range r.Keys() {
				replies[i] = append(replies[i], pipe.Exists(ctx, markKey(r.Tenant, key)))
			}
		}
	})
	marked := make([]bool, len(records))
	for i := range marked {
		marked[i] = slices.ContainsFunc(replies[i], func(reply *goredis.IntCmd) bool { return reply.Val() > 0 })
	}
	return marked
}

// Forget deletes a tenant's marks for the given event and operation keys, so
// that those events count as new again. That is always safe.
func Forget(conn *redis.Conn, tenant string, keys []record.Key) error {
	// Short pipelines keep ingest from waiting behind them.
	for some := range slices.Chunk(keys, 250) {
		if err := conn.Exchange(func(ctx context.Context, pipe goredis.Pipeliner) {
			for _, key := range some { // one at a time, since a Cluster spreads them over its slots
				pipe.Del(ctx, markKey(tenant, key))
			}
		}); err != nil {
			return err
		}
	}
	return nil
}

// mark is one attempt to set a key. A value is a receipt, followed for an
// idempotency key by the id of its first event.
type mark struct {
	key, ours string
	// met is what the key held already, or "" if it was free and now holds ours.
	met string
}

func (m mark) metReceipt() string { return m.met[:min(len(m.met), receiptBytes)] }
func (m mark) metID() string      { return m.met[min(len(m.met), receiptBytes):] }

// recordMarks has a zero operation for a record with no idempotency key.
type recordMarks struct{ id, operation mark }

func (c *Claim) setMarks(records []*record.Record) []recordMarks {
	marks := make([]recordMarks, len(records))
	attempts := make([]*mark, 0, len(records))
	for i, r := range records {
		m := &marks[i]
		m.id = mark{key: markKey(r.Tenant, record.EventKey(r.Tenant, r.ID)), ours: c.receipt}
		attempts = append(attempts, &m.id)
		if operation, ok := r.OperationKey(); ok {
			m.id.ours, m.operation = neverDone, mark{key: markKey(r.Tenant, operation), ours: c.receipt + r.ID}
			attempts = append(attempts, &m.operation)
		}
	}
	replies := make([]*goredis.StringCmd, len(attempts))
	send := c.filter.redis.Exchange
	if len(attempts) > len(records) {
		send = c.filter.exchangeShared
	}
	if send(func(ctx context.Context, pipe goredis.Pipeliner) {
		var ttl any = c.filter.ttl.Milliseconds()
		for i, m := range attempts {
			replies[i] = goredis.NewStringCmd(ctx, "set", m.key, m.ours, "nx", "get", "px", ttl)
			_ = pipe.Process(ctx, replies[i]) // only queues
		}
	}) == nil {
		for i, m := range attempts {
			m.met = replies[i].Val()
		}
		c.discountEchoes(attempts)
	}
	return marks
}

// exchange is one claim's part of a shared round trip.
type exchange struct {
	queue func(context.Context, goredis.Pipeliner)
	err   error
}

// exchangeShared is for claims with idempotency keys. Since they may wait, they
// are made a request at a time, and not for many requests together.
func (f *Filter) exchangeShared(queue func(context.Context, goredis.Pipeliner)) error {
	e := &exchange{queue: queue}
	f.rounds.Do(e)
	return e.err
}

func (f *Filter) exchangeAll(exchanges []*exchange) {
	err := f.redis.Exchange(func(ctx context.Context, pipe goredis.Pipeliner) {
		for _, e := range exchanges {
			e.queue(ctx, pipe)
		}
	})
	for _, e := range exchanges {
		e.err = err
	}
}

// discountEchoes undoes the effect of commands that Redis ran twice, as it may
// when the Cluster client or a proxy loses a connection. The first attempt on a
// key then meets its own mark, which would pass for a copy that is on its way.
func (c *Claim) discountEchoes(attempts []*mark) {
	ours := func(m *mark) bool { return m.metReceipt() == c.receipt }
	if !slices.ContainsFunc(attempts, ours) {
		return
	}
	attempted := make(map[string]bool, len(attempts))
	for _, m := range attempts {
		if ours(m) && !attempted[m.key] {
			m.met = ""
		}
		attempted[m.key] = true
	}
}

// findReceipts looks up the receipts that the marks met name.
//
// If a pending mark is for another id under the same idempotency key, it waits
// a little for that receipt. Otherwise either event might reach Kafka first,
// and the replies could not name the survivor.
func (c *Claim) findReceipts(records []*record.Record, marks []recordMarks) {
	for deadline := time.Now().Add(rivalWait); ; time.Sleep(rivalPause) {
		asked, rivals := map[string]*goredis.StringCmd{}, []string{}
		for i, r := range records {
			for _, m := range []mark{marks[i].id, marks[i].operation} {
				if m.met == "" || m.met == neverDone || c.isDone(r.Tenant, m) {
					continue
				}
				key := receiptKey(r.Tenant, m.metReceipt())
				if asked[key] = nil; m.metID() != "" && m.metID() != r.ID {
					rivals = append(rivals, key)
				}
			}
		}
		if len(asked) == 0 || c.filter.redis.Exchange(func(ctx context.Context, pipe goredis.Pipeliner) {
			for key := range asked {
				asked[key] = pipe.Get(ctx, key)
			}
		}) != nil {
			return
		}
		for key, reply := range asked {
			c.done[key] = reply.Err() == nil
		}
		if !slices.ContainsFunc(rivals, func(key string) bool { return !c.done[key] }) || time.Now().After(deadline) {
			return
		}
	}
}
