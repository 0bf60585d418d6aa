package main

import (
	"context"
)

// runTraces is runOTLP for short traces, where what a run costs matters more than what a span does.
func runTraces(ctx context.Context, t *trial) error {
	to, err := t.spanSink(ctx)
	if to == nil {
		return err
	}
	o := t.options.otlp
	requests, err := encodeSpans(shortTraces(t.seed, o.spans, t.options.workload.PayloadBytes), o.perRequest)
	if err != nil {
		return err
	}
	standard := o.perRequest == standardSpansPerRequest
	return t.compareSpans(ctx, to, requests, atLeast(3, standard))
}
