package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// runImport measures `aep import` of one NDJSON file, against as many events sent as batch sends them.
func runImport(ctx context.Context, t *trial) error {
	if takes, err := t.client.takesBatches(ctx); err != nil {
		return err
	} else if !takes {
		return t.skip("POST " + batchPath)
	}
	events := t.options.storedEvents
	batchRate, err := t.batchRate(ctx, events)
	if err != nil {
		return fmt.Errorf("the batch run to compare with: %w", err)
	}

	file, err := os.CreateTemp("", "aep-bench-*.ndjson")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(t.client.writeEvents(file, events), file.Close()); err != nil {
		return err
	}
	start := time.Now()
	cost, err := t.client.importFile(ctx, file.Name())
	if err == nil {
		err = t.client.awaitCounts(ctx)
	}
	if err != nil {
		return err
	}
	rate := float64(events) / time.Since(start).Seconds()

	standard := events == standardStoredEvents && t.options.batchSize == standardBatchSize
	t.add(figure{Measure: "Events stored by aep import", Value: rate, Unit: perSecond, OfH: rate / t.yardstick})
	t.add(figure{Measure: "That rate against batches", Value: 100 * rate / batchRate, Unit: "%", Target: atLeast(80, standard)})
	if len(cost.residentMB) > 0 {
		t.add(figure{Measure: "Peak memory of aep import", Value: slices.Max(cost.residentMB), Unit: "MB", Target: under(100, standard)})
	}
	t.Usage = append(t.Usage, usage{Process: "aep import", CPUMicros: float64(cost.cpu.Microseconds()) / float64(events)})
	t.note("Imported %s events, checked by count. As many in batches of %d were stored at %s a second.",
		count(events), t.options.batchSize, count(int(batchRate)))
	return nil
}

// batchRate takes a server of its own, so that both runs start with an empty one.
func (t *trial) batchRate(ctx context.Context, events int) (rate float64, err error) {
	o := t.options
	other := &trial{result: &result{}, options: o, yardstick: t.yardstick}
	err = other.play(ctx, scenario{name: "import-batches", run: func(ctx context.Context, other *trial) error {
		sent, err := other.client.store(ctx, o.batches(events))
		rate = float64(sent.events) / sent.stored.Seconds()
		return err
	}}, o.workload.Seed+1<<32) // past the seed of any scenario
	if err != nil {
		return 0, err
	}
	return rate, t.client.readCounts(ctx) // with -key, the two runs share a tenant
}

func (c *client) writeEvents(file *os.File, events int) error {
	w := bufio.NewWriter(file)
	for range events {
		line, _ := c.appendEvent(w.AvailableBuffer(), c.tenants[0])
		_, _ = w.Write(append(line, '\n')) // Flush has the error
	}
	// Otherwise the file is written back during the run, and holds up the server's own syncs.
	return errors.Join(w.Flush(), file.Sync())
}

type importCost struct {
	cpu time.Duration
	// residentMB is empty on a system without /proc.
	residentMB []float64
}

func (c *client) importFile(ctx context.Context, path string) (cost importCost, err error) {
	binary, err := rig.Binary()
	if err != nil {
		return cost, err
	}
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, binary, "import", path)
	cmd.Env = append(rig.BaseEnv(), "AEP_SERVER="+c.Ingest[0], "AEP_API_KEY="+c.tenants[0].key)
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		return cost, err
	}
	stopSampling := sampleMemory([]part{{pid: cmd.Process.Pid, role: "import"}})
	err = cmd.Wait()
	cost.residentMB = slices.DeleteFunc(stopSampling()[0], func(mb float64) bool { return mb == 0 })
	if err != nil {
		return cost, fmt.Errorf("aep import: %w\n%s", err, output.Bytes()[:min(output.Len(), 2000)])
	}
	cost.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return cost, nil
}
