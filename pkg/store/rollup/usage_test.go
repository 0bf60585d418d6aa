package rollup_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

func TestACellKeepsAllOfALine(t *testing.T) {
	call := func(input int64) usage.Line {
		tokens := usage.Tokens{Input: input, Output: 9, CacheRead: 4, CacheWrite: 3, CacheWrite1h: 2, Reasoning: 1}
		return usage.Call("m", usage.Reported{Tokens: tokens}, time.Date(2027, 1, 2, 23, 59, 0, 0, time.UTC))
	}
	// These labels are stored, so they may not change.
	for label, line := range map[string]usage.Line{
		"":             {Model: "m", Calls: 2},
		"costed":       call(300_000).WithCost(0.25),
		"20820":        call(32_000),
		"20820>272000": call(272_001),
	} {
		counts := rollup.Counts{}
		counts.AddUsage(line)
		model, terms := rollup.UsageLabels(line)
		assert.Equal(t, label, terms)
		assert.Equal(t, line, counts.Usage(model, terms))
	}
}
