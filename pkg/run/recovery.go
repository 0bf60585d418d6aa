package run

import (
	"math"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

// moment orders the starts and ends of steps. Native events of one instant go by their places.
type moment struct {
	time  int64
	place int
}

var never = moment{time: math.MinInt64}

func (m moment) after(other moment) bool {
	return m.time > other.time || m.time == other.time && m.place > other.place
}

func later(a, b moment) moment {
	if b.after(a) {
		return b
	}
	return a
}

func (r *Run) began(i int) moment {
	if entry := &r.Entries[i]; !isNative(entry.Event) {
		return moment{entry.From, math.MaxInt}
	}
	return moment{r.Entries[i].From, i}
}

func (r *Run) ended(i int) moment { return moment{r.Entries[i].To, max(i, r.Entries[i].End)} }

// didWork reports whether a step ended well and shows that real work was done. An agent
// or a chain that only says OK does not: several frameworks leave those so after a crash.
func (r *Run) didWork(i int) bool {
	entry := &r.Entries[i]
	if entry.Kind == "" || entry.Open() || r.failing(i) != nil || r.Ending(i).Interrupted || r.Ending(i).Cancelled {
		return false
	}
	switch entry.Kind {
	case facts.KindModel, facts.KindTool:
		return true
	case facts.KindTask:
		return !entry.Event.Groups
	case facts.KindHandoff, facts.KindGuardrail:
		return false
	}
	return r.Ending(i).Answer || IsActivation(entry.Event)
}

// laterSuccess has the last start of successful work within a step: over all of
// it, and over all but the entry directly within that holds that one.
type laterSuccess struct {
	last, elsewhere moment
	through         int
}

func (s *laterSuccess) add(m moment, through int) {
	if m.after(s.last) {
		s.last, s.elsewhere, s.through = m, s.last, through
	} else {
		s.elsewhere = later(s.elsewhere, m)
	}
}

func (s *laterSuccess) besides(entry int) moment {
	if s.through == entry {
		return s.elsewhere
	}
	return s.last
}

// findSuccesses has an item for each entry, and a last one for the whole run.
func (r *Run) findSuccesses() []laterSuccess {
	successes := make([]laterSuccess, len(r.Entries)+1)
	for i := range successes {
		successes[i] = laterSuccess{never, never, None}
	}
	for _, i := range slices.Backward(r.Downward) {
		entry, last := &r.Entries[i], successes[i].last
		switch {
		case !r.didWork(i):
		case entry.Event.Span && entry.Kind == facts.KindOther && !entry.holdsWork: // such as the function that reports the error
		case entry.Kind == facts.KindTask && entry.Within == None: // the last word of a run
			last = later(last, r.ended(i))
		default: // Work that was already under way beside a failure is no recovery from it.
			last = later(last, r.began(i))
		}
		successes[r.around(i)].add(last, i)
	}
	return successes
}

// around is Within, with the place after the last entry for the whole run.
func (r *Run) around(i int) int {
	if within := r.Entries[i].Within; within != None {
		return within
	}
	return len(r.Entries)
}

// successBeside is the last moment at which a step shows success to an entry directly within it.
// A span that did its work vouches for all within it, whatever their clocks say.
func (r *Run) successBeside(successes []laterSuccess, step, entry int) moment {
	last := successes[step].besides(entry)
	switch {
	case step == len(r.Entries) || !r.didWork(step):
		return last
	case r.Entries[step].Kind == facts.KindModel && r.Entries[entry].Kind == facts.KindTool: // which a stream held while it ran
		return last
	case r.Entries[step].Event.Span:
		return moment{time: math.MaxInt64}
	}
	return later(last, r.ended(step))
}

func (r *Run) overcomes(successes []laterSuccess, step, through, failure int) bool {
	return r.successBeside(successes, step, through).after(r.ended(r.Failures[failure].Top))
}

// successesOutside gives each entry the last success that is not within it.
func (r *Run) successesOutside(successes []laterSuccess) []moment {
	outside := make([]moment, len(r.Entries)+1)
	outside[len(r.Entries)] = never
	for _, i := range r.Downward {
		outside[i] = later(outside[r.around(i)], r.successBeside(successes, r.around(i), i))
	}
	return outside
}

func (r *Run) findRecoveries(successes []laterSuccess) {
	outside := r.successesOutside(successes)
	for n := range r.Failures {
		f := &r.Failures[n]
		f.Recovered = outside[f.Top].after(r.ended(f.Top))
	}
}
