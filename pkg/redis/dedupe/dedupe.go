// Package dedupe is the fast filter for resent events. The store decides what
// is a duplicate; this spares it the work, and lets ingest answer "duplicate".
//
// An entry in Redis must never cause an event to be dropped unless Kafka has it.
// So an entry starts as pending: it only names a receipt. The receipt is written
// once Kafka has acknowledged, and turns all the entries that name it to done
// with one command. An event that finds a pending entry is published again.
//
// Whether an event with an idempotency key is stored depends on two entries, which
// Redis does not set together. They decide the reply, and never drop the event.
package dedupe

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/groupcommit"
)

// Filter makes and reads entries.
type Filter struct {
	redis *redis.Conn
	ttl   time.Duration
	// rounds lets the claims of single requests share their round trips.
	rounds *groupcommit.Group[*exchange]
}

// New returns a filter whose entries last for ttl.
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
	// corrections are entries to rewrite on confirming, or to delete if "".
	corrections map[string]string
}

// Claim makes pending entries for records, and judges each by the entries that were there.
// Without Redis, a record is new unless it repeats another of them. If a record has an idempotency key, Claim
// may wait up to half a second for another claim on that key to be confirmed.
func (f *Filter) Claim(records []*record.Record) *Claim {
	c := &Claim{
		Verdicts: make([]Verdict, len(records)),
		filter:   f, receipt: rand.Text()[:receiptBytes],
		tenants: map[string]bool{}, done: map[string]bool{}, corrections: map[string]string{},
	}
	entries := c.setEntries(records)
	c.findReceipts(records, entries)
	for i, r := range records {
		c.tenants[r.Tenant] = true
		c.Verdicts[i] = c.judge(r, entries[i].id, entries[i].operation)
	}
	return c
}

func (c *Claim) judge(r *record.Record, id, operation entry) Verdict {
	id, operation = c.corrected(id), c.corrected(operation)
	switch {
	case id.found != "" && (operation.found == "" || operation.foundID() == r.ID):
		// A copy by id takes no idempotency key.
		c.release(operation)
		done := c.isDone(r.Tenant, id)
		if !done {
			c.corrections[id.key] = id.ours
		}
		if operation.found != "" && !done && !c.isDone(r.Tenant, operation) {
			c.corrections[operation.key] = operation.ours
		}
		return Verdict{Duplicate: true, Publish: !done, SurvivorID: r.ID}
	case operation.found != "" && c.isDone(r.Tenant, operation):
		// A copy by idempotency key takes no id.
		c.release(id)
		return Verdict{Duplicate: true, Publish: true, SurvivorID: operation.foundID()}
	case operation.found != "":
		// The first copy was never acknowledged, so this one takes its place.
		c.corrections[operation.key] = operation.ours
		return Verdict{Duplicate: true, Publish: true, SurvivorID: r.ID}
	}
	for _, e := range []entry{id, operation} {
		if _, released := c.corrections[e.key]; released {
			c.corrections[e.key] = e.ours
		}
	}
	return Verdict{Publish: true, SurvivorID: r.ID}
}

// corrected gives an entry as the records before this one have left it.
func (c *Claim) corrected(e entry) entry {
	if value, ok := c.corrections[e.key]; ok {
		e.found = value
	}
	return e
}

func (c *Claim) release(e entry) {
	if e.key != "" && e.found == "" {
		c.corrections[e.key] = ""
	}
}

func (c *Claim) isDone(tenant string, e entry) bool {
	return e.foundReceipt() == c.receipt || c.done[receiptKey(tenant, e.foundReceipt())]
}

// Confirm queues the commands that turn the claim's entries to done. Call it only
// once Kafka has acknowledged every record that was to be published.
func (c *Claim) Confirm(ctx context.Context, pipe redis.Pipeline) {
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
