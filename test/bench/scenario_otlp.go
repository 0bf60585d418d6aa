package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"time"
)

const standardSpansPerRequest = 500

type spanOptions struct {
	spans, perRequest, connections int
	grpc                           bool
	jaeger, phoenix                string
	phoenixSpans                   int
}

func (o *spanOptions) define(f *flag.FlagSet) {
	f.IntVar(&o.spans, "spans", 300_000, "spans that otlp and traces send")
	f.IntVar(&o.perRequest, "spans-per-request", standardSpansPerRequest, "spans in an OTLP request")
	f.IntVar(&o.connections, "span-connections", 8, "connections that send spans")
	f.BoolVar(&o.grpc, "grpc", false, "send spans by gRPC instead of HTTP")
	f.StringVar(&o.jaeger, "jaeger", "", "Jaeger 2 `executable` to send the same spans to")
	f.StringVar(&o.phoenix, "phoenix", "", "Phoenix `executable` to send the first of the same spans to")
	f.IntVar(&o.phoenixSpans, "phoenix-spans", 5000, "spans that Phoenix is sent")
}

// runOTLP measures spans stored a second, in traces as long as the workload's sessions.
func runOTLP(ctx context.Context, t *trial) error {
	to, err := t.spanSink(ctx)
	if to == nil {
		return err
	}
	o := t.options.otlp
	requests, err := makeSpanRequests(t.client.tenants[0].events, o.spans, o.perRequest)
	if err != nil {
		return err
	}
	return t.compareSpans(ctx, to, requests, nil)
}

// spanSink returns where the first tenant sends spans, or nil if the scenario is to end with the error, or be skipped.
func (t *trial) spanSink(ctx context.Context) (*spanSink, error) {
	if t.options.workload.Secret != "" {
		if t.options.key != "" {
			t.note("Skipped: a key that requires signatures takes no spans.")
			return nil, nil
		}
		// Spans cannot be signed, so they need keys without the secret.
		if err := errors.Join(t.client.revokeKeys(ctx), t.client.createKeys(ctx, ""), t.client.readCounts(ctx)); err != nil {
			return nil, err
		}
	}
	o := t.options.otlp
	to := &spanSink{url: t.server.Ingest, key: t.client.tenants[0].key, grpc: o.grpc, connections: o.connections, patience: t.options.patience}
	if o.grpc {
		if t.server.GRPC == nil {
			return nil, errors.New("-grpc needs -target, not -url")
		}
		to.url = nil
		for _, address := range t.server.GRPC {
			to.url = append(to.url, "http://"+address)
		}
	}
	if takes, err := to.takesSpans(ctx); err != nil {
		return nil, err
	} else if !takes {
		return nil, t.skip("POST " + tracesPath)
	}
	return to, nil
}

// storeSpans is store for requests that send delivers.
func (t *trial) storeSpans(ctx context.Context, send func() error, requests []spanRequest) (outcome, error) {
	t.client.tenants[0].expected.Add(int64(distinctSpans(requests)))
	return t.sustain(ctx, func() (sent outcome, err error) {
		for _, r := range requests {
			sent.events += r.spans
		}
		start := time.Now()
		if err := send(); err != nil {
			return sent, err
		}
		sent.acknowledged = time.Since(start)
		err = t.client.awaitCounts(ctx)
		sent.stored = time.Since(start)
		return sent, err
	})
}

// compareSpans measures how fast the requests are stored, and then sends them to each peer.
func (t *trial) compareSpans(ctx context.Context, to *spanSink, requests []spanRequest, ofRelease *target) error {
	o := t.options.otlp
	sent, err := t.storeSpans(ctx, func() error { return to.send(ctx, requests) }, requests)
	if err != nil {
		return err
	}
	transport := map[bool]string{false: "HTTP", true: "gRPC"}[o.grpc]
	t.addRates(fmt.Sprintf("Spans stored, %d a request by %s, %d connections", o.perRequest, transport, o.connections), sent, nil, ofRelease)
	return t.comparePeers(ctx, sent, requests)
}

// comparePeers stops the server, and sends each peer the requests that it has stored.
func (t *trial) comparePeers(ctx context.Context, ours outcome, requests []spanRequest) error {
	if t.isRelease() {
		return nil
	}
	o := t.options.otlp
	if o.jaeger+o.phoenix != "" && t.server.deployment != nil {
		// Its background work would otherwise count against the peers.
		if err := t.server.deployment.Stop(); err != nil {
			return err
		}
		for _, tenant := range t.client.tenants {
			tenant.keyID = "" // gone with the server, so not to be revoked
		}
	}
	if o.jaeger == "" {
		t.note("Jaeger was not measured: -jaeger names its executable.")
	} else {
		theirs, err := t.measurePeer(ctx, jaeger(o.jaeger), requests)
		if err != nil {
			return err
		}
		standard := o.perRequest == standardSpansPerRequest
		t.add(figure{Measure: "Spans stored a second, sustained, against Jaeger", Value: ours.rate() / theirs.rate(), Unit: "× Jaeger", Target: atLeast(2, standard)})
		if ours.peakMB > 0 && theirs.peakMB > 0 {
			t.add(figure{Measure: "Peak memory, against Jaeger", Value: ours.peakMB / theirs.peakMB, Unit: "× Jaeger", Target: under(1, standard)})
		}
	}
	if o.phoenix == "" {
		return nil
	}
	_, err := t.measurePeer(ctx, phoenix(o.phoenix), requests[:min(len(requests), max(1, o.phoenixSpans/o.perRequest))])
	return err
}
