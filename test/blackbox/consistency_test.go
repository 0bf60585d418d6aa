package blackbox

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func TestReadYourWrites(t *testing.T) {
	t.Parallel()
	for route, count := range map[string]string{
		"/sessions":            "sessions.0.event_count",
		"/sessions/ses":        "event_count",
		"/sessions/ses/events": "events.#",
		"/sessions/ses/tree":   "session.event_count",
		"/sessions/ses/export": "events.#",
		"/workflows":           "workflows.0.event_count",
		"/workflows/trc":       "tree.0.session.event_count",
		"/workflows/trc/graph": "event_count",
		"/metrics":             "accepted",
	} {
		t.Run(route, func(t *testing.T) {
			key := server.NewTenant(t)
			events, _ := numbered(12)
			lagged := 0
			for i, e := range events {
				key.Pod(i).Send(e)
				began := time.Now()
				reply := key.Pod(i / 2).Once().Get(route)
				if reply.Header.Get(aep.LagHeader) == "" {
					require.Equal(t, i+1, reply.Expect(http.StatusOK).Int(count))
					continue
				}
				// On a starved machine the server may give up, but only after its full wait.
				assert.Greater(t, time.Since(began), 1900*time.Millisecond)
				lagged++
			}
			assert.Less(t, lagged, len(events)/2)
		})
	}
}

func TestDuplicateReplyMeansReadable(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	events, _ := numbered(10)
	for i, e := range events {
		// The two copies race; whichever is answered first must be enough.
		answered := make(chan error, 2)
		for pod := range 2 {
			go func() {
				_, err := key.Pod(pod).Try(http.MethodPost, "/events", e)
				answered <- err
			}()
		}
		first := <-answered
		accepted := key.Get("/metrics")
		require.NoError(t, errors.Join(first, <-answered))
		assert.Equal(t, i+1, accepted.Int("accepted"))
	}
}

func TestEventualReadsCatchUp(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	key.Send(event("e"))
	awaitCount(t, key.Once(), "/sessions/ses/events?consistency=eventual", "events.#", 1)
}
