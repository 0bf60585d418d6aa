package aep

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

// Retry says how a request is repeated after a broken connection or a status
// for which APIError.Temporary holds.
type Retry struct {
	// Attempts counts the first try too, so 1 turns retries off. The default is 6.
	Attempts int
	// FirstWait, 200 ms by default, doubles with each retry up to 5 s. Each wait
	// is shortened at random by up to half, and added to any Retry-After.
	FirstWait time.Duration
	// MaxRetryAfter is the longest Retry-After that a call sits out; a longer one
	// is returned as the error. The default is a minute, the rate limit's window.
	MaxRetryAfter time.Duration
}

const maxBackoff = 5 * time.Second

func (r Retry) withDefaults() Retry {
	return Retry{
		Attempts:      cmp.Or(r.Attempts, 6),
		FirstWait:     cmp.Or(max(r.FirstWait, 0), 200*time.Millisecond),
		MaxRetryAfter: cmp.Or(r.MaxRetryAfter, time.Minute),
	}
}

// run calls try until it succeeds, fails for good or has had its attempts.
func (r Retry) run(ctx context.Context, try func() error) error {
	for attempt := 1; ; attempt++ {
		err := try()
		if !temporary(err) || !r.allows(attempt, err) {
			return err
		}
		if waited := r.pause(ctx, attempt, err); !waited {
			return errors.Join(ctx.Err(), err)
		}
	}
}

func (r Retry) allows(failures int, err error) bool {
	return failures < r.Attempts && retryAfter(err) <= r.MaxRetryAfter
}

// pause waits after a number of failures, the last being err. It reports false
// if ctx ended first.
func (r Retry) pause(ctx context.Context, failures int, err error) bool {
	backoff := r.FirstWait
	for ; failures > 1 && backoff < maxBackoff; failures-- {
		backoff = min(2*backoff, maxBackoff)
	}
	select {
	case <-time.After(retryAfter(err) + backoff - rand.N(backoff/2+1)):
		return true
	case <-ctx.Done():
		return false
	}
}

func temporary(err error) bool {
	if refusal, ok := errors.AsType[*APIError](err); ok {
		return refusal.Temporary()
	}
	return errors.Is(err, ErrUnreachable)
}

func retryAfter(err error) time.Duration {
	if refusal, ok := errors.AsType[*APIError](err); ok {
		return refusal.RetryAfter
	}
	return 0
}
