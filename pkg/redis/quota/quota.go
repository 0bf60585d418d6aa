// Package quota keeps each project's usage: its events that are stored, and
// those that are on their way to the store.
//
// Pods take from one count in Redis before they publish. Whatever else moves
// usage (a prune, a late duplicate, a Redis that lost its data) is found by a
// recount, which keeps the count between what Postgres holds, and that plus
// all that may not have reached it. While Redis is down, each pod counts for itself.
package quota

import (
	"context"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/readwait"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/groupcommit"
)

// Meter counts for the projects that have a quota.
type Meter struct {
	redis *redis.Conn
	store *store.Store

	mu       sync.Mutex
	accounts map[string]*account
}

// New returns a meter. It starts nothing.
func New(conn *redis.Conn, st *store.Store) *Meter {
	return &Meter{redis: conn, store: st, accounts: map[string]*account{}}
}

// Grant is room that was taken for events.
type Grant struct {
	Events int
	// Usage is the project's, with the grant.
	Usage int

	account       *account
	wanted, quota int
}

// Take grants room for as many as it can of the events. The project must have a quota.
func (m *Meter) Take(p *settings.Project, events int) Grant {
	a := m.account(p)
	a.keepFresh(p)
	g := Grant{account: a, wanted: events, quota: *p.EventQuota}
	a.takes.Do(&g)
	if g.Events < g.wanted {
		// Nothing is refused on a count that may be too high.
		a.recounts.Do(p)
		a.takes.Do(&g)
	}
	return g
}

// Confirm queues commands that say where in the log the grant's events are. Call
// it once Kafka has acknowledged them.
func (g Grant) Confirm(ctx context.Context, pipe redis.Pipeline, ends record.Positions) {
	if g.Events == 0 {
		return
	}
	if len(ends) > 0 {
		readwait.Raise(ctx, pipe, g.account.name, ends)
	}
	pipe.HIncrBy(ctx, g.account.key, "landed", int64(g.Events))
}

// Usage returns a fresh count for a project that has a quota.
func (m *Meter) Usage(p *settings.Project) int {
	a := m.account(p)
	a.recounts.Do(p)
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.used
}

// account is one pod's view of one project.
type account struct {
	*Meter
	// name is that of the project's own watermark, which shares a Cluster slot with key.
	name, key string
	takes     *groupcommit.Group[*Grant]
	recounts  *groupcommit.Group[*settings.Project]

	mu        sync.Mutex
	used      int // as last seen in Redis, or as counted without it
	settings  time.Time
	recounted time.Time

	// Only one recount runs at a time, so these need no lock.
	stored      int
	awaited     checkpoint
	storeFailed time.Time
}

func (m *Meter) account(p *settings.Project) *account {
	m.mu.Lock()
	defer m.mu.Unlock()
	a := m.accounts[p.ID]
	if a == nil {
		name := p.ID + "\n" + p.Tenant // no tenant's name has a control character
		a = &account{Meter: m, name: name, key: "aep:quota:{" + name + "}"}
		a.takes, a.recounts = groupcommit.New(1, a.take), groupcommit.New(1, a.recount)
		m.accounts[p.ID] = a
	}
	return a
}

// keepFresh waits for a recount only if the quota may be new, and so the count of no use.
func (a *account) keepFresh(p *settings.Project) {
	a.mu.Lock()
	changed, due := p.UpdatedAt.After(a.settings), time.Since(a.recounted) > recountInterval
	if due {
		a.recounted = time.Now()
	}
	a.mu.Unlock()
	if changed {
		a.recounts.Do(p)
	} else if due {
		go a.recounts.Do(p)
	}
}

// takeScript grants nothing if Redis has lost the count, which a recount then makes anew.
const takeScript = `
local used = tonumber(redis.call('HGET', KEYS[1], 'used'))
if not used then return {0, -1} end
local n = math.max(0, math.min(tonumber(ARGV[1]), tonumber(ARGV[2]) - used))
if n > 0 then
	redis.call('HINCRBY', KEYS[1], 'used', n)
	redis.call('HINCRBY', KEYS[1], 'granted', n)
	redis.call('HSET', KEYS[1], 'granted_at', ARGV[3])
end
return {n, used + n}`

// take asks once for all the requests that have gathered, and divides what it gets among them.
func (a *account) take(grants []*Grant) {
	wanted, quota := 0, grants[len(grants)-1].quota
	for _, g := range grants {
		wanted += g.wanted - g.Events
	}
	reply, err := a.run(takeScript, wanted, quota, time.Now().Unix())

	a.mu.Lock()
	defer a.mu.Unlock()
	var room int
	if err != nil {
		room = max(0, min(wanted, quota-a.used))
		a.used += room
	} else if reply[1] >= 0 {
		room, a.used = int(reply[0]), int(reply[1])
	}
	for _, g := range grants {
		part := min(room, g.wanted-g.Events)
		g.Events, g.Usage, room = g.Events+part, a.used, room-part
	}
}

func (a *account) run(script string, args ...any) ([]int64, error) {
	var reply *goredis.Cmd
	if err := a.redis.Exchange(func(ctx context.Context, pipe redis.Pipeline) {
		reply = pipe.Eval(ctx, script, []string{a.key}, args...)
	}); err != nil {
		return nil, err
	}
	return reply.Int64Slice()
}
