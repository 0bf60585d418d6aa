package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync"

	"github.com/aep-pipeline/aep-pipeline/test/frameworks"
)

// record plays one scenario, and saves it only if the run went as the script says.
func record(ctx context.Context, app app, f framework, s scenario) error {
	home, err := os.MkdirTemp("", "recording")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)

	var found faults
	model := &modelServer{turns: slices.Clone(s.turns)}
	collector := &collector{}
	modelHTTP := httptest.NewServer(found.handler(model.serve))
	collectorHTTP := httptest.NewServer(found.handler(collector.serve))
	proxy := httptest.NewServer(found.handler(refuse))
	report, output, err := app.run(ctx, home, s, addresses{modelHTTP.URL, collectorHTTP.URL, proxy.URL})
	modelHTTP.Close()
	collectorHTTP.Close()
	proxy.Close()

	if err := errors.Join(append(found.all, err)...); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	truth, err := deriveTruth(s, model.ledger, report)
	if err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	if len(collector.requests) == 0 {
		return fmt.Errorf("the app sent no telemetry\n%s", output)
	}
	truth.Missing = f.missing(s)
	requests, err := anonymize(collector.requests, append(app.paths, rename{home, "/home/user"}))
	if err != nil {
		return err
	}
	return frameworks.Recording{Framework: f.name, Scenario: s.name, Requests: requests, Truth: truth}.Save(recordingsDir)
}

// refuse is the proxy that the app is given for every address but loopback.
func refuse(_ http.ResponseWriter, r *http.Request) error {
	return fmt.Errorf("the app tried to reach %s; switch that off in its environment", r.Host)
}

// faults keeps the requests that a server had no answer to. Any one spoils the recording.
type faults struct {
	mu  sync.Mutex
	all []error
}

// handler serves one request at a time, so the servers need no locks of their own.
func (f *faults) handler(serve func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if err := serve(w, r); err != nil {
			f.all = append(f.all, fmt.Errorf("%s %s: %w", r.Method, r.URL.Path, err))
			http.Error(w, err.Error(), http.StatusForbidden)
		}
	}
}
