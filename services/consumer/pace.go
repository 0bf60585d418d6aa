package consumer

import "time"

// A transaction, the reading of a run and a fetch each cost about the same for one event as for a hundred.
// A quiet consumer spends that on low delay, and stores each event at once. A busy one lets events gather.
const (
	// busyRate is the events a second from which transactions without a pause take most of a core. Were it
	// higher, they could slow a shared machine so much that the rate never got there.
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
	busy       bool
	fetchPause time.Duration
}

// restAfter is the pause after a round of writing that took so long.
func (p pace) restAfter(took time.Duration) time.Duration {
	if !p.busy {
		return 0
	}
	return max(0, min(restFactor*took, longestRound-took))
}

// loadMeter follows the rate of events.
type loadMeter struct {
	// events have come since a time, and the last round began at lastRound.
	events           int
	since, lastRound time.Time
	busy             bool
}

// count notes a round that begins now, and returns the pace until the next.
func (m *loadMeter) count(events int, now time.Time) pace {
	m.events += events
	if window := now.Sub(m.since); window >= rateWindow {
		m.busy = float64(m.events) >= busyRate*window.Seconds()
		m.events, m.since = 0, now
	}
	round := min(now.Sub(m.lastRound), longestRound)
	m.lastRound = now
	if !m.busy {
		return pace{}
	}
	return pace{busy: true, fetchPause: round / fetchesInRound}
}
