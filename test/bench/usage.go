package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/prometheus/procfs"

	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

const (
	sampleEvery = 100 * time.Millisecond
	// ticksPerSecond is the unit of the times in /proc, USER_HZ.
	ticksPerSecond = 100
	serviceLimitMB = 200
	generatorPart  = "generator"
	postgresPart   = "Postgres"
)

// part is a program whose use of the machine is reported.
type part struct {
	name string
	pid  int
	// role is set for the server's own processes, whose memory is sampled.
	role rig.Role
	// family adds the CPU time of the process's descendants.
	family bool
}

// watch runs work, which returns how many events it sent, and reports each part's CPU time for an
// event and each service's resident size.
func (t *trial) watch(ctx context.Context, work func() (events int, err error)) error {
	if runtime.GOOS != "linux" {
		t.note("CPU and memory are not measured: this system has no /proc.")
		_, err := work()
		return err
	}
	parts, err := t.server.parts(ctx)
	if err != nil {
		return err
	}
	before, err := cpuSeconds(parts)
	if err != nil {
		return err
	}
	stopSampling := sampleMemory(parts)
	events, err := work()
	samples := stopSampling()
	if err != nil {
		return err
	}
	after, err := cpuSeconds(parts)
	if err != nil {
		return err
	}

	for i, p := range parts {
		u := usage{Process: p.name, CPUMicros: (after[i] - before[i]) * 1e6 / float64(max(events, 1))}
		if mb := samples[i]; len(mb) > 0 {
			u.Memory = &memory{EarlyMB: quarterMean(mb, 1), LateMB: quarterMean(mb, 3), PeakMB: slices.Max(mb)}
			if p.role != rig.RoleDev {
				u.Memory.Target = t.judge(under(serviceLimitMB, true), u.Memory.PeakMB)
			}
		}
		t.Usage = append(t.Usage, u)
	}
	return nil
}

func (s *server) parts(ctx context.Context) ([]part, error) {
	parts := []part{{name: generatorPart, pid: os.Getpid()}}
	if s.deployment == nil {
		return parts, nil
	}
	if s.dataDir != "" {
		postgres, _, err := s.embeddedPostgres()
		return append(parts,
			part{name: "aep dev, with its embedded Kafka and Redis", pid: s.deployment.Processes[0].PID(), role: rig.RoleDev},
			part{name: postgresPart, pid: postgres, family: true},
		), err
	}

	pods := map[rig.Role]int{}
	for _, p := range s.deployment.Processes {
		pods[p.Role]++
		parts = append(parts, part{name: fmt.Sprint(p.Role, " ", pods[p.Role]), pid: p.PID(), role: p.Role})
	}
	b := s.deployment.Backends
	for _, backend := range []struct {
		name string
		rig.Backend
	}{{"Kafka", b.Kafka}, {"Redis", b.Redis}, {postgresPart, b.Postgres}} {
		state, err := backend.Container.State(ctx)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part{name: backend.name, pid: state.Pid, family: true})
	}
	return parts, nil
}

// cpuSeconds returns the user and system time that each part has used.
func cpuSeconds(parts []part) ([]float64, error) {
	processes, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	stats, children := map[int]procfs.ProcStat{}, map[int][]int{}
	for _, process := range processes {
		if stat, err := process.Stat(); err == nil { // It may have ended since the listing.
			stats[stat.PID] = stat
			children[stat.PPID] = append(children[stat.PPID], stat.PID)
		}
	}
	var withFamily func(pid int) float64
	withFamily = func(pid int) float64 {
		// A child that has ended counts in its parent's CUTime and CSTime.
		seconds := stats[pid].CPUTime() + float64(stats[pid].CUTime+stats[pid].CSTime)/ticksPerSecond
		for _, child := range children[pid] {
			seconds += withFamily(child)
		}
		return seconds
	}

	seconds := make([]float64, len(parts))
	for i, p := range parts {
		stat, found := stats[p.pid]
		if !found {
			return nil, fmt.Errorf("%s (process %d) is not running on this machine", p.name, p.pid)
		}
		if seconds[i] = stat.CPUTime(); p.family {
			seconds[i] = withFamily(p.pid)
		}
	}
	return seconds, nil
}

// sampleMemory notes each service's resident size, in MB, until stop is called.
func sampleMemory(parts []part) (stop func() [][]float64) {
	samples := make([][]float64, len(parts))
	done := make(chan struct{})
	go func() {
		for ticks := time.Tick(sampleEvery); ; {
			for i, p := range parts {
				if p.role == "" {
					continue
				}
				// A process that has died fails the load itself.
				if size, err := residentBytes(p.pid); err == nil {
					samples[i] = append(samples[i], float64(size)/1e6)
				}
			}
			select {
			case <-ticks:
			case <-done:
				return
			}
		}
	}()
	return func() [][]float64 {
		done <- struct{}{}
		return samples
	}
}

func residentBytes(pid int) (int, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	stat, err := process.Stat()
	return stat.ResidentMemory(), err
}

// quarterMean averages one quarter of the samples, counted from 0, to even out garbage collections.
func quarterMean(samples []float64, quarter int) (mean float64) {
	from := len(samples) * quarter / 4
	samples = samples[from:max(from+1, len(samples)*(quarter+1)/4)]
	for _, sample := range samples {
		mean += sample / float64(len(samples))
	}
	return mean
}
