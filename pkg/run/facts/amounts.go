package facts

import (
	"math"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

// Amounts past these are mistakes, and would overflow sums.
const (
	maxUSD          = 1e6
	maxMilliseconds = 366 * 24 * 3600e3
)

func amount(v scan.Value, most float64) (float64, bool) {
	n, ok := v.Number()
	if !ok || n < 0 || n > most {
		return 0, false
	}
	return n, true
}

func duration(milliseconds scan.Value) (time.Duration, bool) {
	ms, ok := amount(milliseconds, maxMilliseconds)
	return time.Duration(math.Round(ms*1e3)) * time.Microsecond, ok
}

// line is nil for an event that reports neither tokens nor a cost.
func line(e *Event, tokens usage.Reported, usd float64, hasCost bool) *usage.Line {
	if tokens == (usage.Reported{}) && (!hasCost || usd == 0) {
		return nil
	}
	l := usage.Call(e.Model, tokens, e.Time)
	if hasCost {
		l = l.WithCost(usd)
	}
	return &l
}
