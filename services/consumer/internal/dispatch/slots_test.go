package dispatch

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTargetsThatAreDownLeaveRoomForTheOthers(t *testing.T) {
	s := slots{perWebhook: 10, probePause: time.Second, targets: map[string]*target{}}
	failed := time.Now()
	later := failed.Add(time.Second)
	const dead = 2 * maxCalls
	for i := range dead {
		for range downAfter {
			assert.Equal(t, 10, s.room(fmt.Sprint(i), failed))
			s.take(fmt.Sprint(i))
			s.release(fmt.Sprint(i), true, failed)
		}
	}
	assert.Zero(t, s.room("0", later.Add(-time.Millisecond)), "a pause follows each probe")

	s.forgetIdle(later)
	for i := range dead {
		for s.room(fmt.Sprint(i), later) > 0 {
			s.take(fmt.Sprint(i))
		}
	}
	assert.Equal(t, maxProbes, s.open)
	assert.Equal(t, 10, s.room("healthy", later))

	s.release("0", false, later)
	assert.Equal(t, 10, s.room("0", later), "one answer ends it")
	s.forgetIdle(later.Add(forgetAfter))
	assert.Len(t, s.targets, maxProbes-1, "only those with a call open are remembered")
}
