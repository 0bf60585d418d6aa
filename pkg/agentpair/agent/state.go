package agent

import (
	"context"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/store"
)

// All that an agent stores.
const (
	progresses store.Table[progress] = "progress"
	// bonds is by peer, and pairings by code.
	bonds    store.Table[bond]          = "bonds"
	pairings store.Table[pairingRecord] = "pairings"
	// tickets is by the id of the request.
	tickets store.Table[ticket] = "tickets"
	// threads is by threadKey.
	threads store.Table[thread] = "threads"
	// sessions is by thread, as is timers, which has those that time can end.
	sessions store.Table[Session] = "sessions"
	timers   store.Table[timer]   = "timers"
	// turns is by turnKey, and holds the peer's.
	turns store.Table[Turn] = "turns"
	// artifacts is by hash, and holds those that were made, received or tested here.
	artifacts store.Table[[]byte] = "artifacts"

	outbox store.Log[outgoing] = "outbox"
	calls  store.Table[call]   = "calls"
	// An envelope passes from the relay to arrivals, and once it is applied or refused, to mailbox.
	arrivals store.Log[arrival] = "arrivals"
	mailbox  store.Log[Mail]    = "mailbox"
	// pulled has a mark for each row that has been taken from the relay.
	pulled store.Table[pullMark] = "pulled"
)

type progress struct {
	RelayURL string `json:"relay_url"`
	// Preflight is the check that this relay has passed.
	Preflight Preflight `json:"preflight"`
	// Read is how far Inbox has returned the mailbox.
	Read   uint64 `json:"read"`
	Misses int    `json:"misses"`
}

// thread is what passes between this agent and one peer under one name. Two
// peers that use the same name share nothing, so neither can close the other's.
type thread struct {
	Sent     int     `json:"sent"`
	Received float64 `json:"received"`
	Closed   bool    `json:"closed"`
}

// threadKey is unambiguous, since a bonded peer's id has no space.
func threadKey(peer, name string) string { return peer + " " + name }

// change is one step of the agent: a transaction, and what follows from its end.
type change struct {
	*store.Tx
	agent *Agent
	ctx   context.Context
	now   time.Time
	// queued has the envelopes that the step has put in the outbox.
	queued           []Sent
	onCommit, onFail []func()
}

// change runs a step. The caller holds a.mu, unless work only reads.
func (a *Agent) change(ctx context.Context, work func(*change) error) error {
	// A call that was given up while it waited for its turn must not act.
	if err := ctx.Err(); err != nil {
		return err
	}
	c := &change{agent: a, ctx: ctx, now: a.config.Now().UTC()}
	err := a.db.Do(func(tx *store.Tx) error {
		c.Tx = tx
		return work(c)
	})
	next := c.onCommit
	if err != nil {
		next = c.onFail
	}
	for _, do := range next {
		do()
	}
	return err
}

// read returns something of the state.
func read[T any](a *Agent, look func(*change) (T, error)) (value T, err error) {
	err = a.change(context.Background(), func(c *change) (err error) {
		value, err = look(c)
		return err
	})
	return value, err
}

func (c *change) afterwards(do func()) { c.onCommit = append(c.onCommit, do) }

func (c *change) observe(e Event) {
	e.Agent = c.agent.ID()
	c.afterwards(func() { c.agent.config.Observe(e) })
}

func (c *change) progress() progress {
	p, _ := progresses.Get(c.Tx, "")
	return p
}

func (c *change) setProgress(p progress) { progresses.Put(c.Tx, "", p) }

// Bonded is for agentpair.Senders.
func (c *change) Bonded(peer string) bool {
	_, bonded := bonds.Get(c.Tx, peer)
	return bonded
}

// LastSeq is for agentpair.Senders.
func (c *change) LastSeq(peer, name string) float64 {
	t, _ := threads.Get(c.Tx, threadKey(peer, name))
	return t.Received
}

var _ agentpair.Senders = (*change)(nil)

// first returns the record that follows number after in a log, or the number 0.
func first[T any](a *Agent, log store.Log[T], after uint64) (n uint64, value T, err error) {
	err = a.db.Do(func(tx *store.Tx) error {
		for n, value = range log.After(tx, after) {
			break
		}
		return nil
	})
	return n, value, err
}
