package ratelimit

import (
	"context"
	"maps"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// A bucket is stored as one number, its level. Think of the refill as having run
// since 1970: the level is how many of those tokens are used up, by being taken or
// by overflowing. So taking is to raise the level to the refill and add to it, which
// a sorted set does without a script. The embedded Redis is slow at scripts.

const (
	levelMember = "level"
	// expiryMargin covers debt that other pods ran up since this one last looked.
	expiryMargin     = 2 * time.Minute
	maintainInterval = time.Minute
)

// charge is what one round does to one bucket.
type charge struct {
	requests []*request
	// added went to Redis before the level there was known. granted is what was right.
	added, granted int
	level          *redis.FloatCmd
}

// serve takes one round trip, and a second only if other pods have emptied a bucket meanwhile.
func (l *Limiter) serve(requests []*request) {
	l.maintain()
	charges := map[Bucket]*charge{}
	for _, r := range requests {
		if charges[r.bucket] == nil {
			charges[r.bucket] = &charge{}
		}
		charges[r.bucket].requests = append(charges[r.bucket].requests, r)
	}
	for b, c := range charges {
		c.added = l.grant(b, c.requests, l.levels[b])
	}
	if err := l.redis.Exchange(func(ctx context.Context, pipe redis.Pipeliner) {
		for b, c := range charges {
			c.level = l.add(ctx, pipe, b, c.added)
		}
	}); err != nil {
		return
	}

	for b, c := range charges {
		c.granted = l.grant(b, c.requests, c.level.Val()-float64(c.added))
	}
	maps.DeleteFunc(charges, func(_ Bucket, c *charge) bool { return c.granted == c.added })
	if len(charges) > 0 {
		// If this is lost, the buckets are only a little late in refilling.
		_ = l.redis.Exchange(func(ctx context.Context, pipe redis.Pipeliner) {
			for b, c := range charges {
				l.add(ctx, pipe, b, c.granted-c.added)
			}
		})
	}
}

// grant answers requests from a bucket at the given level, and notes the new one.
func (l *Limiter) grant(b Bucket, requests []*request, level float64) int {
	refilled := l.refilled(b)
	level = max(level, refilled)
	granted := l.allot(requests, level-refilled)
	l.levels[b] = level + float64(granted)
	return granted
}

// add queues the commands that take tokens, or give them back. The reply is the new level.
func (l *Limiter) add(ctx context.Context, pipe redis.Pipeliner, b Bucket, tokens int) *redis.FloatCmd {
	key, refilled := "aep:bucket:"+strconv.Itoa(b.Limit)+":"+b.ID+":"+b.Tenant, l.refilled(b)
	pipe.ZAddGT(ctx, key, redis.Z{Score: refilled, Member: levelMember})
	level := pipe.ZIncrBy(ctx, key, float64(tokens), levelMember)
	pipe.PExpire(ctx, key, l.refillTime(b, l.levels[b]-refilled)+expiryMargin)
	return level
}

// refilled returns the tokens that a bucket has got since 1970.
func (l *Limiter) refilled(b Bucket) float64 {
	return float64(time.Now().Add(l.skew).UnixNano()) / float64(l.period) * float64(b.Limit)
}

// maintain now and then forgets the buckets that are full, and reads Redis's clock.
// By their own clocks, a pod that runs fast would leave the others no tokens.
func (l *Limiter) maintain() {
	if time.Since(l.maintained) < maintainInterval {
		return
	}
	maps.DeleteFunc(l.levels, func(b Bucket, level float64) bool { return level <= l.refilled(b) })
	l.maintained = time.Now()
	var clock *redis.TimeCmd
	if err := l.redis.Exchange(func(ctx context.Context, pipe redis.Pipeliner) { clock = pipe.Time(ctx) }); err == nil {
		// Redis read its clock between the two readings here. The least skew that fits them is taken.
		l.skew = max(time.Until(clock.Val()), min(0, clock.Val().Sub(l.maintained)))
	}
}
