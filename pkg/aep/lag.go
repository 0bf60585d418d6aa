package aep

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// LagHeader marks a reply that may lack events which were acknowledged before it was asked for.
const LagHeader = "X-AEP-Lag-Events"

// ErrBehind ends a read of a client WithCompleteReads.
var ErrBehind = errors.New("the server has accepted events that it has not stored yet, so the answer would be incomplete")

// WithCompleteReads takes no answer to a GET from a server that is behind in storing the tenant's
// events. The client asks again for as long as its idle timeout, and then fails with ErrBehind.
// A server does not know whether it is behind for a read of all tenants.
func WithCompleteReads() Option { return func(c *Client) { c.completeReads = true } }

type lagKey struct{}

// OnLag returns a context whose requests call notice when their answer may be incomplete, as the
// server is behind in storing events. That may be an ErrNotFound too. It replaces any notice that ctx has.
func OnLag(ctx context.Context, notice func()) context.Context {
	return context.WithValue(ctx, lagKey{}, notice)
}

// open is attempt, with what the caller wants done about a server that is behind.
func (c *Client) open(ctx context.Context, r request) (*replyBody, error) {
	for began := time.Now(); ; {
		body, behind, err := c.attempt(ctx, r)
		if !behind || err != nil && !errors.Is(err, ErrNotFound) {
			return body, err
		}
		if !c.completeReads || r.method != http.MethodGet {
			if notice, ok := ctx.Value(lagKey{}).(func()); ok {
				notice()
			}
			return body, err
		}
		if body != nil {
			_ = body.Close()
		}
		if c.idleTimeout > 0 && time.Since(began) >= c.idleTimeout {
			return nil, ErrBehind
		}
		// The pause does not grow, since the server itself waits before such a reply.
		if waited := c.retry.pause(ctx, 1, nil); !waited {
			return nil, ctx.Err()
		}
	}
}
