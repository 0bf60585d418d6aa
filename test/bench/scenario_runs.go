package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/test/workload"
)

type runOptions struct {
	dir                   string
	conversations, copies int
	trickleTime           time.Duration
}

func (o *runOptions) define(f *flag.FlagSet) {
	f.StringVar(&o.dir, "runs", "", "`directory` with τ-bench's trajectories as *.json.gz, for runs and disk (default made-up ones of that shape)")
	f.IntVar(&o.conversations, "conversations", 200, "conversations that runs and disk make up, or take at most from -runs")
	f.IntVar(&o.copies, "run-copies", 10, "times that runs sends them, with new ids; all are held in memory")
	f.DurationVar(&o.trickleTime, "trickle-time", 15*time.Second, "time over which disk sends spans one by one")
}

func (t *trial) conversations() ([]workload.Conversation, error) {
	o := t.options.agentRuns
	if o.dir == "" {
		t.note("The conversations are made up: -runs names real ones.")
		return workload.MakeConversations(t.options.workload.Seed, o.conversations), nil
	}
	all, err := workload.ReadConversations(o.dir)
	return all[:min(len(all), o.conversations)], err
}

// runRuns measures how fast the runs of a real agent are stored.
func runRuns(ctx context.Context, t *trial) error {
	to, err := t.spanSink(ctx)
	if to == nil {
		return err
	}
	conversations, err := t.conversations()
	if err != nil {
		return err
	}
	requests, err := encodeSpans(replay(t.seed, slices.Repeat(conversations, t.options.agentRuns.copies), genAI), t.options.otlp.perRequest)
	if err != nil {
		return err
	}
	sent, jsonBytes, err := t.storeRuns(ctx, func() error { return to.send(ctx, requests) }, requests)
	if err != nil {
		return err
	}
	t.add(figure{Measure: "JSON of agents' runs stored, sustained", Value: jsonBytes / 1e6 / sent.sustained.Seconds(), Unit: "MB a second", ofRelease: atLeast(3, true)})
	t.note("That is %.0f MB of JSON.", jsonBytes/1e6)
	t.addFootprint(sent)
	return t.comparePeers(ctx, sent, requests)
}

// storeRuns is storeSpans that also returns the size of the JSON which the spans became, by exporting it.
func (t *trial) storeRuns(ctx context.Context, send func() error, requests []spanRequest) (sent outcome, jsonBytes float64, err error) {
	var before, after exportCount
	export := func(to *exportCount) error {
		return t.client.do(ctx, http.MethodGet, t.client.Query[0]+"/export", t.client.tenants[0].key, nil, to)
	}
	if err := export(&before); err != nil {
		return sent, 0, err
	}
	sent, err = t.storeSpans(ctx, send, requests)
	if err == nil {
		err = export(&after)
	}
	if err == nil && after.lines-before.lines != sent.events {
		err = fmt.Errorf("the export has %d lines for %d spans", after.lines-before.lines, sent.events)
	}
	return sent, float64(after.bytes - before.bytes - sent.events), err
}

// runDisk measures the space that those runs take, each way of sending them on a server of its own.
func runDisk(ctx context.Context, t *trial) error {
	if t.server.deployment == nil {
		t.note("Skipped: disk is not measured on a server given by -url.")
		return nil
	}
	conversations, err := t.conversations()
	if err != nil {
		return err
	}
	for _, way := range []struct {
		dialect
		trickled bool
	}{{genAI, false}, {openInference, false}, {genAI, true}} {
		name, perRequest := way.name, t.options.otlp.perRequest
		if way.trickled {
			name, perRequest = fmt.Sprintf("%s, span by span over %s", name, t.options.agentRuns.trickleTime), 1
		}
		requests, err := encodeSpans(replay(t.seed, conversations, way.dialect), perRequest)
		if err != nil {
			return err
		}
		one := &trial{result: &result{}, options: t.options, yardstick: t.yardstick}
		if err := one.play(ctx, scenario{name: "disk-of-runs", run: func(ctx context.Context, one *trial) error {
			if err := one.measureDisk(ctx, name, requests, way.trickled); err != nil {
				return err
			}
			// The last note has the sizes. Once this returns, play may add one about retries.
			t.Figures, t.Notes = append(t.Figures, one.Figures...), append(t.Notes, one.Notes[len(one.Notes)-1])
			return nil
		}}, t.seed); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (t *trial) measureDisk(ctx context.Context, name string, requests []spanRequest, trickled bool) error {
	to, err := t.spanSink(ctx)
	if to == nil {
		return err
	}
	empty, err := t.server.tableBytes(ctx, `VACUUM FULL`)
	if err != nil {
		return err
	}
	send := func() error { return to.send(ctx, requests) }
	if trickled {
		send = func() error { return to.trickle(ctx, requests, t.options.agentRuns.trickleTime) }
	}
	sent, jsonBytes, err := t.storeRuns(ctx, send, requests)
	if err != nil {
		return err
	}
	full, err := t.server.tableBytes(ctx, `VACUUM FULL`)
	if err != nil {
		return err
	}
	if full <= empty {
		return errors.New("the runs took no space; send more with -conversations")
	}
	rest := sent.sustained - sent.acknowledged
	if rest >= 2*time.Minute {
		return fmt.Errorf("the size is to be reached within two minutes of the last span, and upkeep took %s", rest.Round(time.Second))
	}
	t.add(figure{Measure: "JSON over tables and indexes, with " + name, Value: jsonBytes / float64(full-empty), Unit: "times", Target: atLeast(12, true)})
	t.note("With %s, %s spans are %.1f MB of JSON, and took %.2f MB after VACUUM FULL, %.1f s after the last.",
		name, count(sent.events), jsonBytes/1e6, float64(full-empty)/1e6, rest.Seconds())
	return nil
}
