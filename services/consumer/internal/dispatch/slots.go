package dispatch

import (
	"maps"
	"time"
)

const (
	// Each call holds one event, so maxCalls bounds memory. Past sharedCalls only
	// a webhook with no call open gets one, so slow targets cannot take them all.
	maxCalls, sharedCalls = 200, 100
	// A target is taken to be down after this many calls in a row have found it unavailable.
	downAfter = 10
	// maxProbes is how many calls all targets that are down may have open together.
	// It leaves four fifths of sharedCalls to the others, however many are down.
	maxProbes = sharedCalls / 5
	// forgetAfter frees the record of a webhook that is no longer called, as after its deletion.
	forgetAfter = time.Hour
)

// slots divides a dispatcher's calls among webhooks. A target that is down gets
// only probes: one call at a time with a pause after each, however many of its
// deliveries are due. So a day of retries costs it and everyone else little.
type slots struct {
	perWebhook int
	probePause time.Duration

	targets      map[string]*target // by webhook
	open, probes int
}

type target struct {
	open int
	// probing says that the one open call is a probe.
	probing bool
	// unavailable counts the latest calls that found it so.
	unavailable int
	lastEnded   time.Time
}

func (t *target) isDown() bool { return t.unavailable >= downAfter }

// room is how many more calls a webhook may open.
func (s *slots) room(id string, now time.Time) int {
	t := s.targets[id]
	if t == nil {
		t = &target{}
	}
	mayHaveOne := t.open == 0 && s.open < maxCalls
	if t.isDown() {
		if mayHaveOne && s.probes < maxProbes && now.Sub(t.lastEnded) >= s.probePause {
			return 1
		}
		return 0
	}
	room := max(min(s.perWebhook-t.open, sharedCalls-s.open), 0)
	if mayHaveOne {
		return max(room, 1)
	}
	return room
}

func (s *slots) take(id string) {
	if s.targets[id] == nil {
		s.targets[id] = &target{}
	}
	t := s.targets[id]
	t.open++
	s.open++
	if t.isDown() {
		t.probing = true
		s.probes++
	}
}

func (s *slots) release(id string, unavailable bool, now time.Time) {
	t := s.targets[id]
	t.open--
	s.open--
	if t.probing {
		t.probing = false
		s.probes--
	}
	t.lastEnded = now
	if unavailable {
		t.unavailable++
	} else {
		t.unavailable = 0
	}
}

// forgetIdle drops the records that are no longer needed.
func (s *slots) forgetIdle(now time.Time) {
	maps.DeleteFunc(s.targets, func(_ string, t *target) bool {
		return t.open == 0 && (t.unavailable == 0 || now.Sub(t.lastEnded) > forgetAfter)
	})
}
