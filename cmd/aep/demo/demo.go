// Package demo owns the made-up agent runs of `aep demo`: their scripts, and
// playing them at a speed.
package demo

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
)

// Run names one workflow of a round.
type Run struct {
	Name      string `json:"name"`
	TraceID   string `json:"trace_id"`
	SessionID string `json:"session_id"`
}

// Round is some runs on one clock.
type Round struct {
	// Runs are those worth pointing to.
	Runs []Run
	// Conversation is the id of one that has several runs.
	Conversation string

	cues   []cue
	scores []scoreCue
	rand   *rand.Rand
}

// cue is an event, and when in its round it happens.
type cue struct {
	at    time.Duration
	event aep.Event
}

type scoreCue struct {
	at    time.Duration
	score aep.Score
}

// The new release mends the search of the help centre, and breaks refunds that have cents.
const oldRelease, newRelease = "1.4", "1.5"

// NewRound writes each script once, side by side. Its ids, cases and timings come from random.
func NewRound(random *rand.Rand) *Round {
	r, in := &Round{rand: random}, setting{environment: "production", release: newRelease}
	start := func(title, name string, role aep.Role, ms int) *agent {
		a := r.newRun(name, role, in, time.Duration(ms)*time.Millisecond)
		r.Runs = append(r.Runs, Run{title, a.trace, a.session})
		return a
	}
	support(start("Customer support", "support", aep.Standalone, 0), ticket{complaint: chargedTwice})
	operations(start("IT operations", "it-ops", aep.Standalone, 1500))
	research(start("Research", "research-lead", aep.Orchestrator, 3000))
	support(start("Failed refund", "support", aep.Standalone, 6000), ticket{complaint: arrivedBroken})
	r.Conversation = shopping(r, in, 500*time.Millisecond, time.Second)
	return r.sorted()
}

func (r *Round) sorted() *Round {
	slices.SortStableFunc(r.cues, func(a, b cue) int { return cmp.Compare(a.at, b.at) })
	return r
}

// roundSpacing is how far apart in time the rounds of a fast demo lie.
const roundSpacing = time.Minute

// Play calls emit with each event as it falls due, speed times faster than life,
// or at once for a speed of 0. The events' times stay as far apart as in life.
// So that none lies in the future, a fast round is dated back, and further for
// each of the rounds that are to follow. It returns the scores of the runs.
func (r *Round) Play(ctx context.Context, speed float64, following int, emit func(aep.Event) error) (scores []aep.Score, err error) {
	pace := 0.0
	if speed > 0 {
		pace = 1 / speed
	}
	began := time.Now()
	ahead := r.cues[len(r.cues)-1].at + time.Duration(following)*roundSpacing
	dated := began.Add(-scale(ahead, max(0, 1-pace)))
	for _, c := range r.cues {
		select {
		case <-time.After(time.Until(began.Add(scale(c.at, pace)))):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		c.event.Time = eventjson.Timestamp(dated.Add(c.at))
		if err := emit(c.event); err != nil {
			return nil, err
		}
	}
	for _, c := range r.scores {
		c.score.Time = dated.Add(c.at)
		scores = append(scores, c.score)
	}
	return scores, nil
}

func scale(d time.Duration, factor float64) time.Duration { return time.Duration(float64(d) * factor) }
