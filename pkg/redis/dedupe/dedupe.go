// Package dedupe is the fast filter for resent events. The store has the last
// word; this spares it the work, and lets ingest answer "duplicate".
//
// A mark in Redis must never cause an event to be dropped unless Kafka has it.
// So a mark is made pending: it only names a receipt. The receipt is written
// once Kafka has acknowledged, and turns all the marks that name it to done
// with one command. An event that meets a pending mark is published again.
//
// Whether an event with an idempotency key is stored depends on two marks, which
// Redis does not set together. Its marks decide the reply, and never drop it.
package dedupe

import (
	"context"
	"crypto/rand"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/groupcommit"
)

// Filter makes and reads marks.
type Filter struct {
	redis *redis.Conn
	ttl   time.Duration
	// rounds lets the claims of single requests share their round trips.
	rounds *groupcommit.Group[*exchange]
}

// New returns a filter whose marks last for ttl.
func New(conn *redis.Conn, ttl time.Duration) *Filter {
	f := &Filter{redis: conn, ttl: ttl}
	f.rounds = groupcommit.New(2, f.exchangeAll) // one is sent while the other's replies are read
	return f
}

// Verdict is what to do with one record.
type Verdict struct {
	Duplicate bool
	// Publish is false only if Kafka has the first copy, or will have it once
	// the claim's other records are published.
	Publish bool
	// SurvivorID is the id of the first copy.
	SurvivorID string
}

// Claim is a set of records that are published together.
type Claim struct {
	// Verdicts has an entry for each record, in order.
	Verdicts []Verdict

	filter  *Filter
	receipt string
	tenants map[string]bool
	// done has the keys of the receipts that were found.
	done map[string]bool
	// corrections are marks to rewrite on confirming, or to delete if "".
	corrections map[string]string
}

// Claim marks records as pending, and judges each by the marks it met. Without
// Redis, every record counts as new. If a record has an idempotency key, Claim
// may wait up to half a second for another claim on that key to be confirmed.
func (f *Filter) Claim(records []*record.Record) *Claim {
	c := &Claim{
		Verdicts: make([]Verdict, len(records)),
		filter:   f, receipt: rand.Text()[:receiptBytes],
		tenants: map[string]bool{}, done: map[string]bool{}, corrections: map[string]string{},
	}
	marks := c.setMarks(records)
	c.findReceipts(records, marks)
	for i, r := range records {
		c.tenants[r.Tenant] = true
		c.Verdicts[i] = c.judge(r, marks[i].id, marks[i].operation)
	}
	return c
}

func (c *Claim) judge(r *record.Record, id, operation mark) Verdict {
	id, operation = c.corrected(id), c.corrected(operation)
	switch {
	case id.met != "" && (operation.met == "" || operation.metID() == r.ID):
		// A copy by id takes no idempotency key.
		c.release(operation)
		done := c.isDone(r.Tenant, id)
		if !done {
			c.corrections[id.key] = id.ours
		}
		if operation.met != "" && !done && !c.isDone(r.Tenant, operation) {
			c.corrections[operation.key] = operation.ours
		}
		return Verdict{Duplicate: true, Publish: !done, SurvivorID: r.ID}
	case operation.met != "" && c.isDone(r.Tenant, operation):
		// A copy by idempotency key takes no id.
		c.release(id)
		return Verdict{Duplicate: true, Publish: true, SurvivorID: operation.metID()}
	case operation.met != "":
		// The first copy was never acknowledged, so this one takes its place.
		c.corrections[operation.key] = operation.ours
		return Verdict{Duplicate: true, Publish: true, SurvivorID: r.ID}
	}
	for _, m := range []mark{id, operation} {
		if _, released := c.corrections[m.key]; released {
			c.corrections[m.key] = m.ours
		}
	}
	return Verdict{Publish: true, SurvivorID: r.ID}
}

// corrected gives a mark as the records before this one have left it.
func (c *Claim) corrected(m mark) mark {
	if value, ok := c.corrections[m.key]; ok {
		m.met = value
	}
	return m
}

func (c *Claim) release(m mark) {
	if m.key != "" && m.met == "" {
		c.corrections[m.key] = ""
	}
}

func (c *Claim) isDone(tenant string, m mark) bool {
	return m.metReceipt() == c.receipt || c.done[receiptKey(tenant, m.metReceipt())]
}

// Confirm queues the commands that turn the claim's marks to done. Call it only
// once Kafka has acknowledged every record that was to be published.
func (c *Claim) Confirm(ctx context.Context, pipe goredis.Pipeliner) {
	for key, value := range c.corrections {
		if value == "" {
			pipe.Del(ctx, key)
		} else {
			pipe.Set(ctx, key, value, c.filter.ttl)
		}
	}
	for tenant := range c.tenants {
		pipe.Set(ctx, receiptKey(tenant, c.receipt), "1", c.filter.ttl)
	}
}
