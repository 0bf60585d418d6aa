// Package ratelimit owns token buckets that all pods share through Redis. While
// Redis is down, each pod goes on by itself from what it last saw.
package ratelimit

import (
	"math"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/groupcommit"
)

// Forever lets Borrow run up any debt.
const Forever = time.Duration(math.MaxInt64)

// Bucket belongs to something of a tenant, such as a key. It holds Limit tokens,
// and gets as many back in each period, evenly. A changed limit is a new bucket.
type Bucket struct {
	Tenant, ID string
	Limit      int
}

// Grant is the answer to a request for tokens.
type Grant struct {
	Tokens int
	// Early is how long before its first token was due a grant was borrowed.
	Early time.Duration
	// RetryAfter is set if tokens were refused, to when asking again can get some.
	RetryAfter time.Duration
	// Remaining is what the bucket now holds, and FullAfter when it holds its limit again.
	Remaining int
	FullAfter time.Duration
}

// Limiter keeps buckets that refill in one period.
type Limiter struct {
	redis  *redis.Conn
	period time.Duration
	rounds *groupcommit.Group[*request]

	// Only one round runs at a time, so these need no lock.
	levels     map[Bucket]float64 // as last seen in Redis, or as counted without it
	skew       time.Duration      // of Redis's clock from this pod's
	maintained time.Time
}

type request struct {
	bucket Bucket
	tokens int
	// whole and ahead are set by Borrow.
	whole bool
	ahead time.Duration
	grant Grant
}

// New returns a limiter whose buckets go from empty to full in period.
func New(conn *redis.Conn, period time.Duration) *Limiter {
	l := &Limiter{redis: conn, period: period, levels: map[Bucket]float64{}}
	l.rounds = groupcommit.New(1, l.serve)
	return l
}

// Take grants as many of the tokens as the bucket holds.
func (l *Limiter) Take(bucket Bucket, tokens int) Grant {
	r := &request{bucket: bucket, tokens: tokens}
	l.rounds.Do(r)
	return r.grant
}

// Borrow grants all the tokens if the first is due within ahead, and otherwise
// none. What the bucket lacks is a debt, which its refill pays first.
func (l *Limiter) Borrow(bucket Bucket, tokens int, ahead time.Duration) Grant {
	r := &request{bucket: bucket, tokens: tokens, whole: true, ahead: ahead}
	l.rounds.Do(r)
	return r.grant
}

// allot answers the requests for one bucket in order, given how many tokens it
// lacks of being full. It returns how many it granted.
func (l *Limiter) allot(requests []*request, lack float64) (granted int) {
	for _, r := range requests {
		limit := float64(r.bucket.Limit)
		due := l.refillTime(r.bucket, lack+1-limit)
		var g Grant
		switch {
		case !r.whole:
			g.Tokens = min(r.tokens, r.bucket.holds(lack))
		case due <= r.ahead:
			g.Tokens, g.Early = r.tokens, due
		}
		lack += float64(g.Tokens)
		if g.Tokens < r.tokens {
			g.RetryAfter = l.refillTime(r.bucket, lack+1-limit) - r.ahead
		}
		g.Remaining, g.FullAfter = r.bucket.holds(lack), l.refillTime(r.bucket, lack)
		r.grant = g
		granted += g.Tokens
	}
	return granted
}

func (b Bucket) holds(lack float64) int { return max(0, b.Limit-int(math.Ceil(lack))) }

func (l *Limiter) refillTime(b Bucket, tokens float64) time.Duration {
	return time.Duration(math.Ceil(max(0, tokens) / float64(b.Limit) * float64(l.period)))
}
