package stream

import (
	"context"
	"sync"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/lag"
)

const lagInterval = 5 * time.Second

// lagGauge shares one measurement among all the streams of a pod.
type lagGauge struct {
	meter lag.Meter

	mu    sync.Mutex
	taken time.Time
	last  *lag.Lag
}

// read returns nil if the lag cannot be measured.
func (g *lagGauge) read(ctx context.Context) *lag.Lag {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.taken) > lagInterval/2 {
		// A client that leaves must not spoil the reading for the others.
		measured, err := g.meter.Measure(context.WithoutCancel(ctx))
		g.taken, g.last = time.Now(), &measured
		if err != nil {
			g.last = nil
		}
	}
	return g.last
}

// watch sends readings until ctx ends. Measuring can take seconds, which a stream's events must not wait for.
func (g *lagGauge) watch(ctx context.Context) <-chan *lag.Lag {
	readings := make(chan *lag.Lag, 1)
	go func() {
		for ticks := time.Tick(lagInterval); ; {
			select {
			case readings <- g.read(ctx):
			default:
			}
			select {
			case <-ticks:
			case <-ctx.Done():
				return
			}
		}
	}()
	return readings
}
