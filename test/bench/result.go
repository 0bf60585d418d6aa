package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// The units of figures.
const (
	perSecond    = "a second"
	milliseconds = "ms"
	timesJSON    = "× JSON"
)

// result is what one scenario found. One that failed has no figures.
type result struct {
	Scenario string   `json:"scenario"`
	Figures  []figure `json:"figures,omitempty"`
	Usage    []usage  `json:"usage,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	Error    string   `json:"error,omitempty"`
}

type figure struct {
	Measure string  `json:"measure"`
	Value   float64 `json:"value"`
	Unit    string  `json:"unit"`
	// OfH is set for a rate, and is then what Target judges.
	OfH    float64 `json:"of_h,omitempty"`
	Target *target `json:"target,omitempty"`
	// Rounds has the values of which Value is the median, if there were several.
	Rounds  []float64   `json:"rounds,omitempty"`
	Release *comparison `json:"release,omitempty"`
	// ofRelease is the target for Release.Ratio.
	ofRelease *target
}

// comparison is the release's figure, and the median of today's over it in each round.
type comparison struct {
	Value  float64 `json:"value"`
	Ratio  float64 `json:"ratio"`
	Target *target `json:"target,omitempty"`
}

type usage struct {
	Process   string  `json:"process"`
	CPUMicros float64 `json:"cpu_microseconds_per_event"`
	Memory    *memory `json:"memory,omitempty"`
}

// memory is a resident size under load: the means of its second and last quarters, and its peak.
type memory struct {
	EarlyMB float64 `json:"early_mb"`
	LateMB  float64 `json:"late_mb"`
	PeakMB  float64 `json:"peak_mb"`
	Target  *target `json:"target,omitempty"`
}

// target has one of its two bounds set.
type target struct {
	AtLeast float64 `json:"at_least,omitempty"`
	Under   float64 `json:"under,omitempty"`
	Met     bool    `json:"met"`
}

// atLeast returns a target, or none if the run is not of the kind that it applies to.
func atLeast(bound float64, applies bool) *target {
	if !applies {
		return nil
	}
	return &target{AtLeast: bound}
}

// under is atLeast for a figure that should be small.
func under(bound float64, applies bool) *target {
	if !applies {
		return nil
	}
	return &target{Under: bound}
}

// judge returns goal with its verdict, or no target if the workload is not the standard one.
func (t *trial) judge(goal *target, value float64) *target {
	if goal == nil || !t.options.standardWorkload() {
		return nil
	}
	judged := *goal
	judged.Met = value >= goal.AtLeast && (goal.Under == 0 || value < goal.Under)
	return &judged
}

func (t *trial) add(f figure) {
	f.Target = t.judge(f.Target, cmp.Or(f.OfH, f.Value))
	t.Figures = append(t.Figures, f)
}

// addLatency reports the median and the 99th percentile of times, by nearest rank.
func (t *trial) addLatency(measure string, times []time.Duration, p50, p99 *target) {
	sorted := slices.Sorted(slices.Values(times))
	add := func(percent int, goal *target) {
		value := sorted[(len(sorted)*percent+99)/100-1].Seconds() * 1000
		t.add(figure{Measure: fmt.Sprintf("%s, p%d", measure, percent), Value: value, Unit: milliseconds, Target: goal})
	}
	add(50, p50)
	add(99, p99)
}

func (r *result) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}
