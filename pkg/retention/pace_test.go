package retention

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestARemovalRestsOnlyWhileItOutrunsIngest(t *testing.T) {
	for _, c := range []struct {
		perSecond float64
		rest      time.Duration
		events    int
	}{
		{-1, 50 * time.Millisecond, 400},
		{0, 0, 2000},
		{8, 50 * time.Millisecond, 400},
		{4000, 40 * time.Millisecond, 1500},
		{50_000, 0, 2000},
	} {
		rest, events := (&pace{perSecond: c.perSecond}).after(600, 10*time.Millisecond)
		assert.Equal(t, c.rest, rest, "at %v a second", c.perSecond)
		assert.Equal(t, c.events, events, "at %v a second", c.perSecond)
	}
}
