package agent

import (
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
)

const (
	// history is how long mail that has been read is kept, and how long a relay may be late in sweeping an envelope.
	history = 30 * 24 * time.Hour
	// trimInterval is long because a trim reads every mark.
	trimInterval = time.Hour
)

// pullMark keeps a row from being applied twice, since each start pulls from the beginning.
type pullMark struct {
	// Name is its own, of which the table has only a hash.
	Name string `json:"name"`
	// Expires is in Unix seconds, like a ttl, and is never before the pull.
	Expires float64 `json:"expires"`
}

func (c *change) markPulled(name string, request []byte) {
	envelope, _ := agentpair.ParseEnvelope(request, c.agent.ID()) // a bad one counts as expired
	pulled.Put(c.Tx, name, pullMark{name, max(envelope.TTL, float64(c.now.Unix()))})
}

// trim deletes old mail that has been read, and the marks of rows that the relay no longer has.
func (c *change) trim() {
	if c.now.Sub(c.agent.trimmed) < trimInterval {
		return
	}
	c.afterwards(func() { c.agent.trimmed = c.now })
	cutoff, read := c.now.Add(-history), c.progress().Read
	for n, m := range mailbox.After(c.Tx, 0) {
		if n > read || m.ReadAt.After(cutoff) {
			break
		}
		mailbox.Delete(c.Tx, n)
	}
	for mark := range pulled.All(c.Tx) {
		if mark.Expires < float64(cutoff.Unix()) {
			pulled.Delete(c.Tx, mark.Name)
		}
	}
}
