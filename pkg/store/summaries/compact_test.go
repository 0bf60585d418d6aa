package summaries

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

func TestATimeKeepsItsSpelling(t *testing.T) {
	near := time.Date(2026, 3, 1, 12, 0, 5, 123_456_000, time.UTC)
	for text, stored := range map[string]int{
		"2026-03-01T12:00:05.123456Z":    1,
		"2026-03-01T12:00:05.123456789Z": 5,
		"2026-03-01T12:00:05.123Z":       2,
		"2026-03-01t13:00:05+01:00":      16,
		"9999-12-31T23:59:59Z":           21,
	} {
		short := string(appendSpelling(nil, text, near))
		assert.Len(t, short, stored, text)
		assert.Equal(t, text, spelling(short, near))
		assert.Equal(t, text, spelling(text, near), "as the migration stores it")
	}
}

func TestUsageIsStoredWhole(t *testing.T) {
	tally := storedTally{
		{Model: "a", Calls: 2, Day: 20_000, Band: 200_000, Tokens: usage.Tokens{Input: 1 << 40, Output: 2, CacheRead: 3, CacheWrite: 4, CacheWrite1h: 5, Reasoning: 6}},
		{Calls: 1, HasCost: true, NanoUSD: 7},
	}
	stored := tally.appendTo(nil)
	var read storedTally
	require.NoError(t, read.ScanBytes(stored))
	assert.Equal(t, tally, read)
	assert.Error(t, read.ScanBytes(stored[:len(stored)-1]))
}
