package queryapi_test

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

var benchEvents = flag.Int("events", 100_000, "how many events BenchmarkReads stores")

// BenchmarkReads has sessions of 100 events, 500 at a time, in workflows of five.
func BenchmarkReads(b *testing.B) {
	r, random := newReads(b), rand.New(rand.NewPCG(5, 6))
	const perSession, atATime, perWorkflow = 100, 500, 5
	sessions, payload := *benchEvents/perSession, padding(550)
	for first := 0; first < sessions; first += atATime {
		events := make([]event, perSession*atATime)
		for i := range events {
			n := first + i%atATime
			events[i] = event{
				Session: fmt.Sprint("s", n), Trace: fmt.Sprint("t", n-n%perWorkflow), Payload: payload,
				Type: aep.Types[random.IntN(len(aep.Types))], Time: noon.Add(time.Duration(first*perSession+i) * 100 * time.Millisecond),
			}
			if n%perWorkflow > 0 {
				events[i].Parent = fmt.Sprint("s", n-1)
			}
		}
		r.Add(events...)
	}
	r.Tidy()
	r.acknowledge(r.Stored)

	for _, route := range []string{
		"/sessions", "/sessions?source=none", "/sessions/sN/events", "/sessions/sN/events?q=none", "/sessions/sN/tree",
		"/workflows", "/workflows/tN", "/workflows/tN/graph", "/metrics", "/metrics?since=2026-06-05T12:30:00Z",
	} {
		b.Run(route[1:], func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				path := strings.Replace(route, "N", fmt.Sprint(random.IntN(sessions/perWorkflow)*perWorkflow), 1)
				start := time.Now()
				reply := r.open(r.key, http.MethodGet, path, "")
				_, err := io.Copy(io.Discard, reply.Body)
				times = append(times, time.Since(start))
				require.NoError(b, err)
				require.NoError(b, reply.Body.Close())
				require.Equal(b, http.StatusOK, reply.StatusCode)
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
		})
	}
}
