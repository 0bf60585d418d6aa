package main

import (
	"runtime"
	"slices"
	"time"

	"github.com/prometheus/procfs"
)

func (t *trial) addMemory(measure string, mb float64, goal *target) {
	if mb > 0 {
		t.add(figure{Measure: measure, Value: mb, Unit: "MB", Target: goal})
	}
}

// watchPeak samples the resident memory of some processes and their descendants
// until stop is called. A page that several share counts once, as Postgres needs.
func watchPeak(pids []int) (stop func() (mb float64)) {
	if runtime.GOOS != "linux" {
		return func() float64 { return 0 }
	}
	done, result := make(chan struct{}), make(chan float64)
	go func() {
		// Each sample walks the page tables, so they are few.
		for peak, ticks := 0.0, time.Tick(5*sampleEvery); ; {
			select {
			case <-ticks:
				peak = max(peak, familyMB(pids))
			case <-done:
				result <- max(peak, familyMB(pids))
				return
			}
		}
	}()
	return func() float64 {
		close(done)
		return <-result
	}
}

func familyMB(roots []int) (mb float64) {
	processes, _ := procfs.AllProcs()
	parents := map[int]int{}
	for _, process := range processes {
		if stat, err := process.Stat(); err == nil { // It may have ended since the listing.
			parents[stat.PID] = stat.PPID
		}
	}
	for _, process := range processes {
		ancestor := process.PID
		for ancestor != 0 && !slices.Contains(roots, ancestor) {
			ancestor = parents[ancestor]
		}
		if ancestor == 0 {
			continue
		}
		if rollup, err := process.ProcSMapsRollup(); err == nil {
			mb += float64(rollup.Pss) / 1e6
		}
	}
	return mb
}
