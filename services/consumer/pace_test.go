package consumer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyABusyConsumerLetsEventsGather(t *testing.T) {
	now := time.Now()
	load := &loadMeter{since: now}
	rounds := func(n, events int, every time.Duration) (p pace) {
		for range n {
			now = now.Add(every)
			p = load.count(events, now)
		}
		return p
	}

	assert.Zero(t, rounds(1000, 1, time.Millisecond), "1,000 a second")
	assert.Zero(t, rounds(1, 100, time.Millisecond), "one batch among them")
	assert.Zero(t, pace{}.restAfter(time.Millisecond))

	busy := rounds(20, 400, 80*time.Millisecond)
	assert.Equal(t, 10*time.Millisecond, busy.fetchPause)
	assert.Equal(t, 50*time.Millisecond, busy.restAfter(10*time.Millisecond))
	assert.Equal(t, 100*time.Millisecond, busy.restAfter(300*time.Millisecond))
	assert.Zero(t, busy.restAfter(time.Second))

	assert.Zero(t, rounds(1, 1, time.Minute), "the first event after a silence")
}
