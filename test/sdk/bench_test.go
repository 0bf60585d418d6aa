package sdk_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/test/workload"
)

// BenchmarkHandOver times what an event costs the agent's goroutine while the
// emitter is sending to the real server. It fails if an event is dropped, which
// would be cheaper. Run it with -benchtime 100000x: the buffer is flushed off
// the clock, so a run by duration takes very long.
func BenchmarkHandOver(b *testing.B) {
	events := make([]aep.Event, 1000)
	for i, line := range workloadEvents(b, len(events)) {
		require.NoError(b, events[i].UnmarshalJSON(line))
	}
	type query struct {
		Text  string `json:"text"`
		Limit int    `json:"limit"`
	}
	for _, test := range []struct {
		name string
		hand func(ctx context.Context, emitter *aep.Emitter, i int)
	}{
		{"Emit", func(_ context.Context, emitter *aep.Emitter, i int) { emitter.Emit(events[i%len(events)]) }},
		{"StartTool", func(ctx context.Context, _ *aep.Emitter, i int) {
			aep.StartTool(ctx, "search", query{"direct flights to Lisbon on Friday evening", i})
		}},
	} {
		b.Run(test.name, func(b *testing.B) {
			emitter := aep.NewEmitter(newClient(b, newKey(b).Key))
			ctx := aep.StartSession(b.Context(), emitter, aep.Agent{Source: "agent://a"})
			b.ReportAllocs()
			for i := 1; b.Loop(); i++ {
				test.hand(ctx, emitter, i)
				if i%10_000 == 0 {
					b.StopTimer()
					require.NoError(b, emitter.Flush(ctx))
					b.StartTimer()
				}
			}
			require.NoError(b, emitter.Close())
		})
	}
}

// BenchmarkEmitJSON sends batches of 1,000 new events over loopback, and reports
// what compression costs there and what it would save on a network.
func BenchmarkEmitJSON(b *testing.B) {
	for _, name := range []string{"plain", "zstd"} {
		b.Run(name, func(b *testing.B) {
			wire := new(countingTransport)
			client := newClient(b, newKey(b).Key, aep.WithCompression(name == "zstd"), aep.WithHTTPClient(&http.Client{Transport: wire}))
			events := workloadEvents(b, 1000*b.N)
			b.ResetTimer()
			for i := range b.N {
				results, err := client.EmitJSON(b.Context(), events[1000*i:][:1000])
				require.NoError(b, err)
				require.NoError(b, results[0].Err)
			}
			b.ReportMetric(float64(len(events))/b.Elapsed().Seconds(), "events/s")
			b.ReportMetric(float64(wire.bytes)/float64(len(events)), "wire-B/event")
		})
	}
}

type countingTransport struct{ bytes int64 }

func (c *countingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	c.bytes += r.ContentLength
	return http.DefaultTransport.RoundTrip(r)
}

func workloadEvents(b *testing.B, n int) [][]byte {
	b.Helper()
	streams, err := workload.New(workload.Standard())
	require.NoError(b, err)
	events := make([][]byte, n)
	for i := range events {
		events[i], _ = streams[0].Append(nil)
	}
	return events
}
