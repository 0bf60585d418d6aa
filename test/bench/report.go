package main

import (
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/aep-pipeline/aep-pipeline/test/workload"
)

// report is all that a run found.
type report struct {
	Server   string          `json:"server"`
	Hardware string          `json:"hardware"`
	Workload workload.Config `json:"workload"`
	Signed   bool            `json:"signed"`
	H        float64         `json:"h"`
	Results  []*result       `json:"results"`
}

func newReport(o *options, h float64) *report {
	r := &report{Server: "aep dev", Hardware: hardware(), Workload: o.workload, Signed: o.workload.Secret != "", H: h}
	if o.url != "" {
		r.Server = o.url
	} else if o.target == "cluster" {
		r.Server = fmt.Sprintf("%d of each service, on Kafka, Redis and Postgres in containers", o.pods)
	} else if o.profileDir != "" {
		r.Server += ", being profiled"
	}
	return r
}

// hardware describes the machine that the generator runs on, as far as it is known.
func hardware() string {
	text := fmt.Sprintf("%d cores", runtime.NumCPU())
	if cpus, err := cpu.Info(); err == nil && len(cpus) > 0 {
		text += " of " + cpus[0].ModelName
	}
	if installed, err := mem.VirtualMemory(); err == nil {
		text += fmt.Sprintf(", %.0f GB of memory", float64(installed.Total)/1e9)
	}
	return fmt.Sprintf("%s, %s/%s, %s", text, runtime.GOOS, runtime.GOARCH, runtime.Version())
}

func (r *report) writeJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

func (r *report) writeMarkdown(w io.Writer) error {
	var figures, usages, notes strings.Builder
	row(&figures, "", fmt.Sprintf("H, the HTTP yardstick, %d connections", standardConnections), count(int(r.H))+" "+perSecond, "1.00", "", "", "", "")
	for _, result := range r.Results {
		for _, f := range result.Figures {
			row(&figures, append([]string{result.Scenario}, f.cells()...)...)
		}
		for _, u := range result.Usage {
			var early, late, peak, goal, verdict string
			if m := u.Memory; m != nil {
				early, late, peak = count(int(m.EarlyMB)), count(int(m.LateMB)), count(int(m.PeakMB))
				goal, verdict = m.Target.cells("MB")
			}
			row(&usages, result.Scenario, u.Process, fmt.Sprintf("%.1f", u.CPUMicros), early, late, peak, goal, verdict)
		}
		if result.Error != "" {
			row(&figures, result.Scenario, "", "", "", "", "", "", "**FAILED**")
		} else {
			fmt.Fprintf(&notes, "- %s: %s\n", result.Scenario, strings.Join(result.Notes, " "))
		}
	}

	load := r.Workload
	text := fmt.Sprintf("- Server: %s\n- Hardware: %s\n"+
		"- Workload: seed %d, mean payload text %d bytes, live sessions %d, mean session length %d, tenants %d, duplicates %.0f%%, signed %t\n\n",
		r.Server, r.Hardware, load.Seed, load.PayloadBytes, load.Sessions, load.SessionLength, load.Tenants, load.Duplicates*100, r.Signed)
	text += "| Scenario | Measure | Figure | Of H | The release | Ratio | Target | Result |\n|---|---|--:|--:|--:|--:|---|---|\n" + figures.String() + "\n"
	if usages.Len() > 0 {
		text += "| Scenario | Process | CPU µs an event | Early MB | Late MB | Peak MB | Target | Result |\n|---|---|--:|--:|--:|--:|---|---|\n" +
			usages.String() + "\nMemory is resident size: early and late are its means over the second and the last quarter of the load.\n\n"
	}
	_, err := io.WriteString(w, text+notes.String())
	return err
}

func (f figure) cells() []string {
	number := func(value float64) string {
		if value >= 1000 {
			return count(int(value))
		}
		return fmt.Sprintf("%.2f", value)
	}
	value, ofH, targetUnit := number(f.Value)+" "+f.Unit, "", f.Unit
	if len(f.Rounds) > 0 {
		value += fmt.Sprintf(" (%s to %s)", number(slices.Min(f.Rounds)), number(slices.Max(f.Rounds)))
	}
	if f.OfH > 0 {
		ofH, targetUnit = fmt.Sprintf("%.3f", f.OfH), "H"
	}
	var release, ratio string
	goal, verdict := f.Target.cells(targetUnit)
	if r := f.Release; r != nil {
		release, ratio = number(r.Value), fmt.Sprintf("%.2f", r.Ratio)
		if r.Target != nil {
			goal, verdict = r.Target.cells("× the release")
		}
	}
	return []string{f.Measure, value, ofH, release, ratio, goal, verdict}
}

func (t *target) cells(unit string) (goal, verdict string) {
	if t == nil {
		return "", ""
	}
	goal, verdict = fmt.Sprintf("under %g %s", t.Under, unit), "**missed**"
	if t.AtLeast > 0 {
		goal = fmt.Sprintf("%g %s or more", t.AtLeast, unit)
	}
	if t.Met {
		verdict = "met"
	}
	return goal, verdict
}

func row(table *strings.Builder, cells ...string) {
	table.WriteString("| " + strings.Join(cells, " | ") + " |\n")
}

// count writes n, which is not negative, with commas between the thousands.
func count(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}
