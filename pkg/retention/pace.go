package retention

import (
	"context"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

const (
	// A removal gives way to ingest by resting for up to maxRest times as long as
	// it worked. But it must outrun ingest, or a table would grow without end.
	maxRest, outrun = 5, 3
	// Short steps disturb ingest least, and long ones cost least for each event.
	shortStep, longStep, stepsPerSecond = 400, 2000, 8
	sampleEvery                         = time.Second
)

// pace follows the rate at which events are being stored.
type pace struct {
	sampled time.Time
	offsets int64
	// perSecond is -1 until there are two samples.
	perSecond float64
}

func (p *pace) sample(ctx context.Context, s *store.Store) {
	elapsed := time.Since(p.sampled)
	if elapsed < sampleEvery {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	positions, err := s.Positions(ctx)
	if err != nil {
		return // the next step will meet the fault too
	}
	var offsets int64
	for _, position := range positions {
		offsets += position.Offset
	}
	if p.perSecond = float64(offsets-p.offsets) / elapsed.Seconds(); p.sampled.IsZero() {
		p.perSecond = -1
	}
	p.sampled, p.offsets = time.Now(), offsets
}

// after says how long to rest after a step, and how many events the next should take.
func (p *pace) after(deleted int64, worked time.Duration) (rest time.Duration, events int) {
	switch {
	case p.perSecond < 0:
		return maxRest * worked, shortStep
	case p.perSecond == 0: // there is nothing to give way to
		return 0, longStep
	}
	goal := outrun * p.perSecond
	allowed := time.Duration(float64(deleted) / goal * float64(time.Second))
	return min(max(allowed-worked, 0), maxRest*worked), min(max(int(goal/stepsPerSecond), shortStep), longStep)
}
