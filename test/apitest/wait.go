package apitest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience bounds every wait. It is reached only when a test fails, so it allows for a busy machine.
const Patience = time.Minute

const pollInterval = 20 * time.Millisecond

// Eventually returns once done does. The condition runs on the test's own goroutine, so it may end the test.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	require.True(t, Within(Patience, done), "gave up waiting for %s", what)
}

// Within reports whether done comes true in time.
func Within(limit time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(limit); !done(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Await repeats read until done accepts its reply, and returns that. It is for what the server
// does on a best-effort basis or promises only within some time.
func Await(t testing.TB, read func() Reply, done func(Reply) bool) (reply Reply) {
	t.Helper()
	accepted := Within(Patience, func() bool {
		reply = read()
		return done(reply)
	})
	require.True(t, accepted, "gave up waiting; the last reply was %s", reply)
	return reply
}

// ReadUntil is Await for a path whose every reply must be a 200.
func (c Client) ReadUntil(path string, done func(Reply) bool) Reply {
	c.t.Helper()
	return Await(c.t, func() Reply { return c.Read(path) }, done)
}
