package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"golang.org/x/sync/errgroup"

	"github.com/aep-pipeline/aep-pipeline/test/workload"
)

const standardHistoryMB = 1000

// runHistory measures `aep import` of one OTLP/JSON document, against otlp's rate, and what it does to another tenant.
func runHistory(ctx context.Context, t *trial) error {
	if t.options.key != "" {
		t.note("Skipped: it needs two tenants, and -key gives one.")
		return nil
	}
	if to, err := t.spanSink(ctx); to == nil {
		return err
	}
	direct, err := t.directSpans(ctx)
	if err != nil {
		return fmt.Errorf("the otlp run to compare with: %w", err)
	}

	file, err := os.CreateTemp("", "aep-bench-*.json")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	spans, err := t.client.tenants[0].writeSpans(file, t.options.historyMB*1e6)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}

	var cost importCost
	var lags []time.Duration
	imported, err := t.sustain(ctx, func() (o outcome, err error) {
		start, done := time.Now(), make(chan struct{})
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() (err error) {
			lags, err = t.sampleLag(ctx, done)
			return err
		})
		group.Go(func() (err error) {
			defer close(done)
			cost, err = t.client.importFile(ctx, file.Name())
			o.events, o.acknowledged = spans, time.Since(start)
			if err == nil {
				err = t.client.awaitCounts(ctx)
			}
			o.stored = time.Since(start)
			return err
		})
		err = group.Wait()
		return o, err
	})
	if err != nil {
		return err
	}

	standard := t.options.historyMB == standardHistoryMB
	t.addRates("Spans stored by aep import", imported, nil, nil)
	t.add(figure{Measure: "The sustained rate against otlp's", Value: 100 * imported.rate() / direct.rate(), Unit: "%", Target: atLeast(80, standard)})
	if len(cost.residentMB) > 0 {
		t.add(figure{Measure: "Peak memory of aep import", Value: slices.Max(cost.residentMB), Unit: "MB", Target: under(200, standard)})
	}
	t.add(figure{Measure: "Another tenant's longest lag", Value: slices.Max(lags).Seconds() * 1000, Unit: milliseconds, Target: under(2000, standard)})
	t.Usage = append(t.Usage, usage{Process: "aep import", CPUMicros: float64(cost.cpu.Microseconds()) / float64(spans)})
	t.note("Imported %s MB. %s spans sent as protobuf were stored at %s a second. The lag is from POST until readable, of %s events.",
		count(t.options.historyMB), count(direct.events), count(int(direct.rate())), count(len(lags)))
	return nil
}

// directSpans is otlp on a server of its own, so that both runs start with an empty one.
func (t *trial) directSpans(ctx context.Context) (sent outcome, err error) {
	o := t.options
	other := &trial{result: &result{}, options: o, yardstick: t.yardstick}
	err = other.play(ctx, scenario{name: "history-otlp", run: func(ctx context.Context, other *trial) error {
		to, err := other.spanSink(ctx)
		if err != nil {
			return err
		}
		requests, err := makeSpanRequests(other.client.tenants[0].events, o.otlp.spans, o.otlp.perRequest)
		if err != nil {
			return err
		}
		sent, err = other.storeSpans(ctx, func() error { return to.send(ctx, requests) }, requests)
		return err
	}}, o.workload.Seed+2<<32) // past the seed of any scenario, and of import's batches
	return sent, err
}

// sampleLag has a new tenant send one event after another until done, and returns how long each took to be readable.
func (t *trial) sampleLag(ctx context.Context, done <-chan struct{}) (lags []time.Duration, err error) {
	config := workload.Standard()
	config.Seed = t.seed
	c, err := newClient(t.server.Target, config, t.options.patience)
	if err != nil {
		return nil, err
	}
	defer c.http.CloseIdleConnections()
	defer func() { err = errors.Join(err, c.revokeKeys(context.WithoutCancel(ctx))) }()
	if err := c.createKeys(ctx, ""); err != nil {
		return nil, err
	}
	for {
		start := time.Now()
		if _, err := c.store(ctx, load{connections: 1, events: 1}); err != nil {
			return nil, err
		}
		lags = append(lags, time.Since(start))
		select {
		case <-done:
			return lags, nil
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// writeSpans writes otlp's spans until the file has a size, all in one list on one line, which is the hardest to stream.
func (t *tenant) writeSpans(file *os.File, size int) (spans int, err error) {
	w := bufio.NewWriter(file) // Flush has its errors
	written, _ := w.WriteString(`{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"bench"}}]},` +
		`"scopeSpans":[{"scope":{"name":"bench"},"spans":[`)
	var event []byte
	for separator := ""; written < size; separator = "," {
		var info workload.Info
		event, info = t.events.Append(event[:0])
		if !info.Duplicate {
			t.expected.Add(1)
		}
		span, err := spanOf(event)
		if err != nil {
			return 0, err
		}
		n, _ := w.Write(appendSpanJSON(append(w.AvailableBuffer(), separator...), span))
		if n == 0 {
			break
		}
		written, spans = written+n, spans+1
	}
	_, _ = w.WriteString("]}]}]}\n")
	// Otherwise the file is written back during the run, and holds up the server's own syncs.
	return spans, errors.Join(w.Flush(), file.Sync())
}

// appendSpanJSON writes what spanOf fills in. protojson would put the ids in base64.
func appendSpanJSON(dst []byte, s *trace.Span) []byte {
	quoted := func(text string) []byte {
		encoded, _ := json.Marshal(text) // any string encodes
		return encoded
	}
	dst = fmt.Appendf(dst, `{"traceId":"%x","spanId":"%x","parentSpanId":"%x","name":%s,"kind":%d,"startTimeUnixNano":"%d","endTimeUnixNano":"%d","attributes":[`,
		s.GetTraceId(), s.GetSpanId(), s.GetParentSpanId(), quoted(s.GetName()), s.GetKind(), s.GetStartTimeUnixNano(), s.GetEndTimeUnixNano())
	for _, a := range s.GetAttributes() {
		if n := a.GetValue().GetIntValue(); n != 0 {
			dst = fmt.Appendf(dst, `{"key":"%s","value":{"intValue":"%d"}},`, a.GetKey(), n)
		} else {
			dst = fmt.Appendf(dst, `{"key":"%s","value":{"stringValue":%s}},`, a.GetKey(), quoted(a.GetValue().GetStringValue()))
		}
	}
	return append(dst[:len(dst)-1], `],"status":{}}`...)
}
