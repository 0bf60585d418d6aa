// Package rollup owns the hourly sums that reports are made of, and their stored form.
package rollup

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

// Rollup is a set of sums. The store keeps, for each tenant, the total of its workflows' rollups.
type Rollup map[Cell]Counts

// Cell names one row of a rollup.
type Cell struct {
	// Series says what is counted, and so what the labels mean.
	Series string
	Hour   Hour
	Labels Labels
}

// Labels are the values that a series is grouped by. Those it does not need are "".
type Labels [5]string

// Hour counts hours from the Unix epoch.
type Hour int64

// HourOf returns the hour that a time is in.
func HourOf(t time.Time) Hour { return Hour(t.Truncate(time.Hour).Unix() / 3600) }

// Time is when the hour begins.
func (h Hour) Time() time.Time { return time.Unix(int64(h)*3600, 0).UTC() }

// At returns the counts of a cell, to add to.
func (r Rollup) At(series string, at time.Time, labels Labels) Counts {
	return r.Of(Cell{series, HourOf(at), labels})
}

// Of returns the counts of a cell, which it adds if need be.
func (r Rollup) Of(c Cell) Counts {
	counts := r[c]
	if counts == nil {
		counts = Counts{}
		r[c] = counts
	}
	return counts
}

// Add adds another rollup, times sign. A cell that comes to nothing is removed.
func (r Rollup) Add(other Rollup, sign int64) {
	for cell, counts := range other {
		sum := r.Of(cell)
		sum.Add(counts, sign)
		if len(sum) == 0 {
			delete(r, cell)
		}
	}
}

// Counts are the sums of one cell.
type Counts map[Slot]int64

// Slot names a sum. Slots are stored, so their numbers are fixed.
type Slot uint16

// Count and Failures are for any series. From OwnSlots to 63, each gives its own meanings.
const (
	Count Slot = iota
	Failures
	microseconds
	calls
	inputTokens
	outputTokens
	cacheReadTokens
	cacheWriteTokens
	reasoningTokens
	nanoUSD
	cacheWrite1hTokens

	OwnSlots    Slot = 32
	firstBucket Slot = 64
)

// Add adds other counts, times sign. A sum that comes to 0 is removed.
func (c Counts) Add(other Counts, sign int64) {
	for slot, n := range other {
		c.add(slot, sign*n)
	}
}

func (c Counts) add(slot Slot, n int64) {
	if sum := c[slot] + n; sum != 0 {
		c[slot] = sum
	} else {
		delete(c, slot)
	}
}

// AddUsage adds a line. The cell's labels must include both of UsageLabels.
func (c Counts) AddUsage(l usage.Line) {
	for n, amount := range [...]int64{l.Calls, l.Input, l.Output, l.CacheRead, l.CacheWrite, l.Reasoning, l.NanoUSD, l.CacheWrite1h} {
		if amount != 0 {
			c.add(calls+Slot(n), amount)
		}
	}
}

// UsageLabels are what keeps lines apart until they are priced.
func UsageLabels(l usage.Line) (model, terms string) { return l.Model, l.Terms() }

// Usage is the reverse of AddUsage and UsageLabels.
func (c Counts) Usage(model, terms string) usage.Line {
	return usage.Line{Model: model, Calls: c[calls], NanoUSD: c[nanoUSD], Tokens: usage.Tokens{
		Input: c[inputTokens], Output: c[outputTokens], Reasoning: c[reasoningTokens],
		CacheRead: c[cacheReadTokens], CacheWrite: c[cacheWriteTokens], CacheWrite1h: c[cacheWrite1hTokens],
	}}.WithTerms(terms)
}

// LatencyError bounds the relative error of a percentile. Bucket n+1 holds the
// durations up to growth^n microseconds, and bucket 0 those of no time at all.
const (
	LatencyError = 0.01
	growth       = (1 + LatencyError) / (1 - LatencyError)
)

// Observe adds a duration to the cell's histogram.
func (c Counts) Observe(d time.Duration) {
	bucket := firstBucket
	if us := d.Microseconds(); us > 0 {
		c[microseconds] += us
		bucket += 1 + Slot(math.Ceil(math.Log(float64(us))/math.Log(growth)))
	}
	c[bucket]++
}

// Latency describes durations in milliseconds. Count and Mean are exact; the
// rest are by nearest rank, to within LatencyError.
type Latency struct {
	Count int64   `json:"count"`
	P50   float64 `json:"p50"`
	P95   float64 `json:"p95"`
	P99   float64 `json:"p99"`
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
	Mean  float64 `json:"mean"`
}

// Latency describes the durations observed, or is nil if there are none.
func (c Counts) Latency() *Latency {
	buckets := slices.DeleteFunc(slices.Sorted(maps.Keys(c)), func(s Slot) bool { return s < firstBucket })
	var n int64
	for _, bucket := range buckets {
		n += c[bucket]
	}
	if n <= 0 {
		return nil
	}
	percentile := func(p int64) float64 {
		place := 0
		for rank := (p*n + 99) / 100; rank > c[buckets[place]]; place++ {
			rank -= c[buckets[place]]
		}
		if buckets[place] == firstBucket {
			return 0
		}
		us := math.Pow(growth, float64(buckets[place]-firstBucket-1)) * (1 - LatencyError)
		return math.Round(us*1e3) / 1e6
	}
	return &Latency{n, percentile(50), percentile(95), percentile(99), percentile(0), percentile(100), float64(c[microseconds]) / float64(n) / 1e3}
}
