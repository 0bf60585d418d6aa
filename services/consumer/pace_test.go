package consumer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestABusierConsumerLetsEventsGatherForLonger(t *testing.T) {
	now := time.Now()
	load := &loadMeter{since: now}
	rounds := func(n, events int, every time.Duration) (p pace) {
		for range n {
			now = now.Add(every)
			p = load.count(events, now)
		}
		return p
	}

	assert.Zero(t, rounds(50, 2, 20*time.Millisecond).restAfter(time.Millisecond), "100 a second")
	assert.Zero(t, rounds(1000, 1, time.Millisecond), "lone events, however many")

	steady := rounds(200, 6, 6*time.Millisecond)
	assert.Zero(t, steady.fetchPause)
	assert.Equal(t, 4*time.Millisecond, steady.restAfter(2*time.Millisecond))
	assert.Equal(t, steady.rate, rounds(1, 100, time.Millisecond).rate, "one batch among them")

	busy := rounds(20, 400, 80*time.Millisecond)
	assert.Equal(t, 10*time.Millisecond, busy.fetchPause)
	assert.Equal(t, 50*time.Millisecond, busy.restAfter(10*time.Millisecond))
	assert.Equal(t, 100*time.Millisecond, busy.restAfter(300*time.Millisecond))
	assert.Zero(t, busy.restAfter(time.Second))

	assert.Zero(t, rounds(1, 100, time.Minute).restAfter(time.Millisecond), "the first batch after a silence")
}
