package consumer

import "time"

// A transaction, the reading of a run and a fetch each cost about the same for one event as for a hundred.
// So a consumer stores a lone event at once, and lets events gather for longer the more of them come.
const (
	// From steadyRate events a second, a round takes at least steadyRound. Without that the usual event is
	// streamed about a tenth sooner, but there are up to twice as many blocks to merge.
	steadyRate, steadyRound = 400, 6 * time.Millisecond
	// From busyRate, such short rounds take most of a core. Were it higher, they could
	// slow a shared machine so much that the rate never got there.
	busyRate = 1400
	// rateWindow is long enough that the events which gather during a stall do not count as a high rate.
	rateWindow = 500 * time.Millisecond

	// A busy consumer rests restFactor times as long as it wrote, but begins a round at least every longestRound.
	restFactor, longestRound = 5, 400 * time.Millisecond
	// It fetches about fetchesInRound times a round, so what it leaves for the next is a small part.
	fetchesInRound = 8
)

// pace says how long a consumer lets events gather, unless there is a backlog. The zero value lets none.
type pace struct {
	// rate is in events a second.
	rate       float64
	fetchPause time.Duration
}

// restAfter is the pause after a round of writing that took so long.
func (p pace) restAfter(took time.Duration) time.Duration {
	switch {
	case p.rate < steadyRate:
		return 0
	case p.rate < busyRate:
		return max(0, steadyRound-took)
	}
	return max(0, min(restFactor*took, longestRound-took))
}

// loadMeter follows the rate of events.
type loadMeter struct {
	// events have come since a time, and the last round began at lastRound.
	events           int
	since, lastRound time.Time
	rate             float64
}

// count notes a round that begins now, and returns the pace until the next.
func (m *loadMeter) count(events int, now time.Time) pace {
	m.events += events
	if window := now.Sub(m.since); window >= rateWindow {
		m.rate = float64(m.events) / window.Seconds()
		m.events, m.since = 0, now
	}
	round := min(now.Sub(m.lastRound), longestRound)
	m.lastRound = now
	switch {
	case events == 1: // as for a client that reads back each event that it sends
		return pace{}
	case m.rate < busyRate:
		return pace{rate: m.rate}
	}
	return pace{rate: m.rate, fetchPause: round / fetchesInRound}
}
