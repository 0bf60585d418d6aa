// Bench is a load generator for any AEP server. It measures a yardstick, runs each scenario, checks
// that every event was stored, and prints the figures beside their targets. A failed check ends it
// with an error; a missed target does not.
//
// To add a scenario, write a file with its function and list it in scenarios.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/signal"
	"syscall"
)

type scenario struct {
	name   string
	run    func(context.Context, *trial) error
	repeat repetition
}

// repetition says what -rounds and -release do to a scenario.
type repetition int

const (
	// once is for those that take minutes, or that hardly vary.
	once repetition = iota
	inRounds
	againstRelease
)

var scenarios = []scenario{
	{"single", runSingle, againstRelease},
	{"batch", runBatch, againstRelease},
	{"shapes", runShapes, inRounds},
	{"otlp", runOTLP, againstRelease},
	{"traces", runTraces, againstRelease},
	{"runs", runRuns, againstRelease},
	{"disk", runDisk, once},
	{"live", runLive, againstRelease},
	{"streams", runStreams, inRounds},
	{"search", runSearch, againstRelease},
	{"reads", runReads, once},
	{"lists", runLists, once},
	{"month", runMonth, once},
	{"long", runLong, once},
	{"answers", runAnswers, once},
	{"import", runImport, once},
	{"history", runHistory, once},
	{"prune", runPrune, once},
	{"alerts", runAlerts, inRounds},
	{"relay", runRelay, inRounds},
}

// trial is one scenario's turn: a server, a client with a workload of its own, and the results so far.
type trial struct {
	*result
	options *options
	server  *server
	client  *client
	// yardstick is H, in requests a second.
	yardstick float64
	// seed is that of the client's workload, and reshaped counts the other workloads made from it.
	seed, reshaped uint64
}

func (t *trial) isRelease() bool { return t.options.binary != "" }

func main() {
	log.SetFlags(0)
	if err := run(); err != nil && !errors.Is(err, flag.ErrHelp) {
		log.Fatal("bench: ", err)
	}
}

func run() error {
	if os.Getenv(yardstickVariable) != "" {
		return serveYardstick()
	}
	o, err := parseOptions(os.Args[1:])
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	r, err := measure(ctx, o)
	if r == nil {
		return err
	}
	if o.json {
		return errors.Join(err, r.writeJSON(os.Stdout))
	}
	return errors.Join(err, r.writeMarkdown(os.Stdout))
}

// measure runs the chosen scenarios. One that fails is reported as that, and the rest still run.
func measure(ctx context.Context, o *options) (*report, error) {
	log.Print("measuring H")
	h, err := measureYardstick(ctx, o)
	if err != nil {
		return nil, fmt.Errorf("measure H: %w", err)
	}
	r := newReport(o, h)

	var failures []error
	for i, s := range scenarios {
		if !o.runs(s.name) || ctx.Err() != nil {
			continue
		}
		// A server that outlives its scenario must not be sent the same ids again.
		found, err := playRounds(ctx, s, o, h, o.workload.Seed+uint64(i))
		if err != nil {
			found = &result{Scenario: s.name, Error: err.Error()}
			failures = append(failures, fmt.Errorf("%s FAILED: %w", s.name, err))
		}
		r.Results = append(r.Results, found)
	}
	return r, errors.Join(failures...)
}

func (t *trial) play(ctx context.Context, s scenario, seed uint64) (err error) {
	if t.server, err = startServer(ctx, t.options, s.name); err != nil {
		return err
	}
	defer func() {
		if err != nil && ctx.Err() == nil {
			log.Print(t.server.logs())
		}
		err = errors.Join(err, t.server.stop())
	}()

	config := t.options.workload
	config.Seed, t.seed = seed, seed
	if t.client, err = newClient(t.server.Target, config, t.options.patience); err != nil {
		return err
	}
	defer t.client.http.CloseIdleConnections()
	if t.options.key != "" {
		t.client.tenants[0].key = t.options.key
	} else {
		defer func() { err = errors.Join(err, t.client.revokeKeys(context.WithoutCancel(ctx))) }()
		if err := t.client.createKeys(ctx, config.Secret); err != nil {
			return err
		}
	}

	if t.options.features {
		stop, err := t.enableFeatures(ctx)
		defer stop()
		if err != nil {
			return err
		}
	}

	// One event through the whole pipeline shows that the server has finished starting.
	if err := t.client.readCounts(ctx); err != nil {
		return err
	}
	if _, err := t.client.store(ctx, load{connections: 1, events: 1}); err != nil {
		return err
	}

	if t.options.target == "cluster" {
		if err := t.warmUp(ctx); err != nil {
			return err
		}
	}

	if err := s.run(ctx, t); err != nil {
		return err
	}
	if limited, unavailable := t.client.limited.Load(), t.client.unavailable.Load(); limited+unavailable > 0 {
		t.note("Retried %d replies of 429 and %d of 503.", limited, unavailable)
	}
	return nil
}

// warmUp brings a broker that has just started nearer to one that users have, which no longer spends a core on compiling itself.
func (t *trial) warmUp(ctx context.Context) error {
	if _, err := t.client.store(ctx, load{connections: t.options.batchConnections, events: math.MaxInt32, limit: t.options.warmUpTime}); err != nil {
		return err
	}
	_, err := t.awaitUpkeep(ctx)
	return err
}

// skip ends a scenario for want of a route, which only a server given by -url may lack.
func (t *trial) skip(route string) error {
	if t.server.deployment != nil {
		return fmt.Errorf("the server has no %s", route)
	}
	t.note("Skipped: the server has no %s.", route)
	return nil
}
