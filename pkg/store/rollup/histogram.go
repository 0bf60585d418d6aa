package rollup

import (
	"maps"
	"math"
	"slices"
	"time"
)

// LatencyError bounds the relative error of a percentile. Bucket n+1 holds the
// durations up to growth^n microseconds, and bucket 0 those of no time at all.
const (
	LatencyError = 0.01
	growth       = (1 + LatencyError) / (1 - LatencyError)
	// The longest time.Duration is in bucket 1,839.
	buckets = 2048
)

// Histogram names the slots in which counts keep some durations.
type Histogram struct{ sum, first Slot }

// The histograms that a cell may have.
var (
	Durations   = Histogram{microseconds, firstDetail}
	FirstTokens = Histogram{firstTokenMicroseconds, firstDetail + buckets}
)

// Has reports whether a slot is one of the histogram's.
func (h Histogram) Has(s Slot) bool { return s == h.sum || h.first <= s && s < h.first+buckets }

// Observe adds a duration.
func (h Histogram) Observe(c Counts, d time.Duration) { h.Each(d, c.add) }

// Each calls add with what a duration adds to each slot.
func (h Histogram) Each(d time.Duration, add func(Slot, int64)) {
	bucket := h.first
	if us := d.Microseconds(); us > 0 {
		add(h.sum, us)
		bucket += 1 + Slot(math.Ceil(math.Log(float64(us))/math.Log(growth)))
	}
	add(bucket, 1)
}

// Latency describes durations in milliseconds. Count and Mean are exact; the
// rest are by nearest rank, to within LatencyError.
type Latency struct {
	Count int64   `json:"count"`
	P50   float64 `json:"p50"`
	P90   float64 `json:"-"`
	P95   float64 `json:"p95"`
	P99   float64 `json:"p99"`
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
	Mean  float64 `json:"mean"`
}

// Latency describes the durations observed, or is nil if there are none.
func (h Histogram) Latency(c Counts) *Latency {
	used := slices.DeleteFunc(slices.Sorted(maps.Keys(c)), func(s Slot) bool { return s == h.sum || !h.Has(s) })
	var n int64
	for _, bucket := range used {
		n += c[bucket]
	}
	if n <= 0 {
		return nil
	}
	percentile := func(p int64) float64 {
		place := 0
		for rank := (p*n + 99) / 100; rank > c[used[place]]; place++ {
			rank -= c[used[place]]
		}
		if used[place] == h.first {
			return 0
		}
		us := math.Pow(growth, float64(used[place]-h.first-1)) * (1 - LatencyError)
		return math.Round(us*1e3) / 1e6
	}
	return &Latency{n, percentile(50), percentile(90), percentile(95), percentile(99), percentile(0), percentile(100), float64(c[h.sum]) / float64(n) / 1e3}
}

// Sharpened gives every figure of a single duration its exact value, which the mean has.
func (l *Latency) Sharpened() *Latency {
	if l == nil || l.Count > 1 {
		return l
	}
	return &Latency{1, l.Mean, l.Mean, l.Mean, l.Mean, l.Mean, l.Mean, l.Mean}
}

// Observe adds to the cell's Durations.
func (c Counts) Observe(d time.Duration) { Durations.Observe(c, d) }

// Latency describes the cell's Durations.
func (c Counts) Latency() *Latency { return Durations.Latency(c) }
