package quota

import (
	"context"
	"errors"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/readwait"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
)

const (
	// recountInterval is how long a count may miss a prune, while the project has room.
	recountInterval = 2 * time.Second
	// StoreTimeout bounds what a frozen Postgres adds to a request, for each query.
	StoreTimeout = time.Second
	// abandonedAfter is far longer than a publish may take. A grant that has not
	// been confirmed by then is that of a request which failed, or of a pod which died.
	abandonedAfter = 15 * time.Second
	// lifetime outlasts any backlog that Kafka keeps by default.
	lifetime = 7 * 24 * time.Hour
)

var errStoreFailedLately = errors.New("postgres failed a moment ago")

// checkpoint says that so many of the events ever granted are in the log before its watermark.
type checkpoint struct {
	// epoch tells a count that was made anew from the one before it.
	epoch, confirmed int64
	watermark        record.Positions
}

// Of the events ever granted, some are confirmed to be in the log (the field "landed", as
// earlier releases name it), and some of those are settled: stored, or dropped by the consumer.
const openScript = `
if redis.call('HEXISTS', KEYS[1], 'used') == 0 then
	redis.call('HSET', KEYS[1], 'epoch', ARGV[1], 'used', ARGV[2], 'granted', 0, 'landed', 0, 'settled', 0, 'granted_at', 0)
end
redis.call('EXPIRE', KEYS[1], ARGV[4])
local h = redis.call('HMGET', KEYS[1], 'epoch', 'granted', 'landed', 'granted_at', 'used')
if tonumber(h[4]) < tonumber(ARGV[3]) or tonumber(h[3]) > tonumber(h[2]) then
	h[3] = h[2]
	redis.call('HSET', KEYS[1], 'landed', h[3])
end
return {tonumber(h[1]), tonumber(h[3]), tonumber(h[5])}`

const settleScript = `
local h = redis.call('HMGET', KEYS[1], 'epoch', 'used', 'granted', 'settled')
local stored = tonumber(ARGV[3])
if h[1] ~= ARGV[1] then return {stored} end
local settled = math.max(tonumber(h[4]), tonumber(ARGV[2]))
local used = math.max(stored, math.min(tonumber(h[2]), stored + tonumber(h[3]) - settled))
redis.call('HSET', KEYS[1], 'used', string.format('%d', used), 'settled', string.format('%d', settled))
return {used}`

// recount reads Redis, then the positions, then the stored count. In that
// order, an event that moves on meanwhile is counted twice rather than never.
func (a *account) recount(projects []*settings.Project) {
	p := projects[len(projects)-1]
	a.mu.Lock()
	used := a.used
	a.mu.Unlock()

	now := time.Now()
	var fresh checkpoint
	opened, redisErr := a.run(openScript, now.UnixMilli(), used, now.Add(-abandonedAfter).Unix(), int(lifetime.Seconds()))
	if redisErr == nil {
		fresh, used = checkpoint{epoch: opened[0], confirmed: opened[1]}, int(opened[2])
		fresh.watermark, redisErr = readwait.Load(a.redis, a.name)
	}
	positions, stored, err := a.readStore(p)
	if err == nil && redisErr == nil {
		var settled []int64
		settled, redisErr = a.run(settleScript, fresh.epoch, a.settled(fresh, positions), stored)
		if redisErr == nil {
			used = int(settled[0])
		}
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	if redisErr == nil {
		a.used = used
	} else if err == nil {
		a.used = max(stored, a.used-max(0, a.stored-stored))
	}
	if err == nil {
		a.stored = stored
	}
	a.settings = p.UpdatedAt
}

// settled returns how many granted events the store is known to have passed. A
// busy project never catches up with a fresh checkpoint, so one is kept for next time.
func (a *account) settled(fresh checkpoint, positions record.Positions) int64 {
	old := a.awaited
	if old.epoch == fresh.epoch && readwait.Distance(old.watermark, positions) > 0 {
		return 0
	}
	a.awaited = fresh
	switch {
	case readwait.Distance(fresh.watermark, positions) == 0:
		return fresh.confirmed
	case old.epoch == fresh.epoch:
		return old.confirmed
	}
	return 0
}

func (a *account) readStore(p *settings.Project) (positions record.Positions, stored int, err error) {
	if time.Since(a.storeFailed) < recountInterval {
		return nil, 0, errStoreFailedLately
	}
	ctx, cancel := context.WithTimeout(context.Background(), StoreTimeout)
	defer cancel()
	positions, err = a.store.Positions(ctx)
	if err == nil {
		stored, err = reports.New(a.store).ProjectEvents(ctx, p.ID, p.Senders())
	}
	if err != nil {
		a.storeFailed = time.Now()
	}
	return positions, stored, err
}
