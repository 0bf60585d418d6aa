package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
)

// retryWindow is how long after a call that got no answer the same call counts as its retry.
const retryWindow = 10 * time.Minute

// call is the last call that sent something to a thread, or began one with a peer.
//
// A caller that sees a failure, or sees the agent die, cannot know whether its
// message has gone, and will say it again. That must not spend a second turn.
type call struct {
	Target string `json:"target"`
	// Intent is a hash of the arguments.
	Intent string    `json:"intent"`
	Sent   Sent      `json:"sent"`
	At     time.Time `json:"at"`
}

// newCall takes the thread or the peer, and all the arguments.
func newCall(target string, arguments ...any) call {
	return call{Target: target, Intent: agentpair.Hash(fmt.Appendf(nil, "%#v", arguments))}
}

// perform is every step that a caller asks for: it takes in what has arrived,
// does the work, and posts what that has queued. A zero call is one that is harmless to repeat.
func (a *Agent) perform(ctx context.Context, this call, work func(*change) error) (sent Sent, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	// While the relay is away, the step goes ahead on what is known.
	if err := a.catchUp(ctx, false); errors.Is(err, agentpair.ErrNotConformant) {
		return sent, err
	}
	if err := a.change(ctx, func(c *change) error {
		last, _ := calls.Get(c.Tx, this.Target)
		if this.Intent != "" && last.Intent == this.Intent && a.answered[this.Target] != last.Sent.ID && c.now.Sub(last.At) < retryWindow {
			sent = last.Sent
			sent.Repeated = true
			return nil
		}
		if err := work(c); err != nil || len(c.queued) == 0 {
			return err
		}
		sent = c.queued[0]
		if this.Intent != "" {
			this.Sent, this.At = sent, c.now
			calls.Put(c.Tx, this.Target, this)
		}
		return nil
	}); err != nil {
		return Sent{}, err
	}
	if err = a.deliver(ctx, sent); err == nil && this.Intent != "" {
		a.answered[this.Target] = sent.ID
	}
	return sent, err
}

// forgetCall lets the call that made an envelope be made afresh.
func (c *change) forgetCall(sent Sent) {
	for _, target := range []string{sent.Thread, sent.Peer} {
		if last, _ := calls.Get(c.Tx, target); last.Sent.ID == sent.ID {
			calls.Delete(c.Tx, target)
		}
	}
}

// forgetAnsweredCalls is only done at Close. After a crash, nobody knows whether the last answer was seen.
func (a *Agent) forgetAnsweredCalls() error {
	return a.change(context.Background(), func(c *change) error {
		for last := range calls.All(c.Tx) {
			if a.answered[last.Target] == last.Sent.ID || c.now.Sub(last.At) >= retryWindow {
				calls.Delete(c.Tx, last.Target)
			}
		}
		return nil
	})
}
