package redis

import (
	"time"

	goredis "github.com/redis/go-redis/v9"
)

const (
	// A refusal counts against health for refusalMemory, so that checks see those of commands that they do not try.
	refusalMemory   = 10 * time.Second
	refusalLogPause = time.Minute
)

// RefusalError means that Redis answers, and its ACL forbids something that the server needs.
type RefusalError struct {
	error
	at, logged time.Time
}

// Remedy may be shown to anyone, unlike Redis's own words, which name the user.
func (*RefusalError) Remedy() string {
	return "Give the Redis user its channels, keys and commands: ACL SETUSER <user> &aep:* ~aep:* and the commands that docs/operations.md lists."
}

// NoteRefusal logs and remembers err if it is a refusal, and ignores any other.
func (c *Conn) NoteRefusal(err error) {
	if !goredis.IsPermissionError(err) {
		return
	}
	refusal := &RefusalError{error: err, at: time.Now()}
	if last := c.refusal.Load(); last != nil {
		refusal.logged = last.logged
	}
	if time.Since(refusal.logged) >= refusalLogPause {
		refusal.logged = refusal.at
		c.log.Error("Redis refuses a command, so streams, limits or duplicate detection do not work", "error", err, "remedy", refusal.Remedy())
	}
	c.refusal.Store(refusal)
}

// RecentRefusal returns a *RefusalError if there has just been one, and otherwise nil.
func (c *Conn) RecentRefusal() error {
	if last := c.refusal.Load(); last != nil && time.Since(last.at) < refusalMemory {
		return last
	}
	return nil
}
