package run

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

// maxRising is how many of the failures within a step its own error is compared with.
const maxRising = 8

// Failure is one error, however many steps it travelled up through, or one policy block.
type Failure struct {
	// Origin is the step or event where it began, and Top the outermost that it reached.
	Origin, Top int
	// Message is the most telling one, and may be "".
	Message string
	Block   bool
	// Recovered says that real work succeeded after it.
	Recovered bool
	// Side says that it struck only a call that the run's work does not depend on, such as to a cache.
	Side bool
}

// failing returns the event by which a step or a lone event failed or was blocked, or nil.
func (r *Run) failing(i int) *facts.Event {
	entry := &r.Entries[i]
	if entry.Head != i && (r.Entries[entry.Head].End == i || entry.Event.Span) {
		return nil // the head speaks for it
	}
	for _, e := range [...]*facts.Event{r.Ending(i), entry.Event} {
		if e != nil && !e.Log && (e.Failed || e.Blocked) {
			return e
		}
	}
	return nil
}

// findFailures goes from the innermost steps outwards, and then decides what was recovered from.
func (r *Run) findFailures() {
	for _, i := range slices.Backward(r.Downward) {
		r.noteWork(i)
	}
	var successes []laterSuccess
	var rising map[int][]risen
	for _, i := range slices.Backward(r.Downward) {
		e := r.failing(i)
		if e == nil && rising[i] == nil {
			continue
		}
		if successes == nil {
			successes, rising = r.findSuccesses(), map[int][]risen{}
		}
		inner := rising[i]
		delete(rising, i)
		for n := range inner {
			inner[n].recovered = inner[n].recovered || r.overcomes(successes, i, inner[n].through, inner[n].failure)
		}
		if e != nil {
			r.fail(i, e, inner)
			inner = []risen{{failure: r.Entries[i].Failure}}
		}
		if within := r.Entries[i].Within; within != None {
			for _, f := range inner {
				f.through = i
				rising[within] = append(rising[within], f)
			}
			rising[within] = r.latest(rising[within])
		}
	}
	if successes != nil {
		r.mergeEchoes()
		r.findRecoveries(successes)
	}
}

// risen is a failure on its way up, seen from a step around it.
type risen struct {
	failure int
	// through is the entry directly within that step by which it came.
	through int
	// recovered says that work succeeded after it within that step.
	recovered bool
}

func (r *Run) latest(failures []risen) []risen {
	slices.SortFunc(failures, func(a, b risen) int { return cmp.Compare(r.topEnd(b.failure), r.topEnd(a.failure)) })
	return failures[:min(len(failures), maxRising)]
}

// topEnd is the place of the last event of a failure.
func (r *Run) topEnd(failure int) int {
	top := r.Failures[failure].Top
	return max(top, r.Entries[top].End)
}

// fail makes a step's error part of the failure within it that it carries on, or else a new one.
func (r *Run) fail(i int, e *facts.Event, inner []risen) {
	carried := slices.IndexFunc(inner, func(f risen) bool { return r.repeats(e, f.failure) })
	for _, block := range [...]bool{false, true} {
		if carried < 0 {
			carried = slices.IndexFunc(inner, func(f risen) bool {
				return r.Failures[f.failure].Block == block && !f.recovered && r.mayWrap(i, e, f.failure)
			})
		}
	}
	entry := &r.Entries[i]
	if carried < 0 {
		entry.Failure = len(r.Failures)
		r.Failures = append(r.Failures, Failure{Origin: i, Side: true})
	} else {
		entry.Failure = inner[carried].failure
	}
	f := &r.Failures[entry.Failure]
	f.Top, f.Block, f.Side = i, f.Block || e.Blocked, f.Side && !r.isWork(i)
	// A class alone tells less than any words.
	if f.Message == "" || f.Message == r.failing(f.Origin).ErrorType {
		f.Message = cmp.Or(e.Error, e.Reason, f.Message)
	}
}

// repeats reports whether an error has the words of a failure, or the reverse.
func (r *Run) repeats(e *facts.Event, failure int) bool {
	f := &r.Failures[failure]
	for _, text := range [...]string{f.Message, r.failing(f.Top).Error} {
		if text != "" && e.Error != "" && (strings.Contains(e.Error, text) || strings.Contains(text, e.Error)) {
			return true
		}
	}
	return false
}

// mayWrap reports whether an error in other words can still be a failure that was not recovered from, as "HTTP 500" is.
func (r *Run) mayWrap(i int, e *facts.Event, failure int) bool {
	f := &r.Failures[failure]
	switch {
	case e.Blocked:
		return f.Block
	case e.Error == "" || f.Block:
		return true
	case f.Side:
		return r.Entries[i].Kind != facts.KindAgent && r.Entries[i].Kind != facts.KindChain
	case r.Entries[f.Top].Kind == facts.KindTool && r.isWork(i):
		// Frameworks catch a tool's error and go on, so an exception of another class is another matter.
		return e.ErrorType == "" || e.ErrorType == r.failing(f.Top).ErrorType
	}
	return true
}

func (r *Run) noteWork(i int) {
	entry := &r.Entries[i]
	isWork := entry.Kind == facts.KindModel || entry.Kind == facts.KindTool || entry.Kind == facts.KindAgent || entry.Event.Node && entry.Kind == facts.KindTask
	if entry.Within != None && (entry.holdsWork || isWork) {
		r.Entries[entry.Within].holdsWork = true
	}
}

// isWork reports whether the run depends on an entry.
func (r *Run) isWork(i int) bool {
	entry := &r.Entries[i]
	switch entry.Kind {
	case facts.KindAgent, facts.KindChain, facts.KindModel, facts.KindTool, facts.KindGuardrail, facts.KindHandoff:
		return true
	}
	return entry.holdsWork || isNative(entry.Event) || entry.Event.Blocked || entry.Within == None && !r.Orphan(i)
}

// mergeEchoes joins a failure to another that it only reports again: an event
// caused by a failed end in the same words. It also puts the failures in order.
func (r *Run) mergeEchoes() {
	into := make([]int, len(r.Failures))
	var merged []Failure
	last := None
	for i := range r.Entries {
		entry := &r.Entries[i]
		if entry.Failure == None || r.Failures[entry.Failure].Origin != i {
			continue
		}
		f := r.Failures[entry.Failure]
		if first := r.echoed(i, last); first != None && r.Failures[first].Origin < i {
			into[entry.Failure] = into[first]
			if kept := &merged[into[first]]; r.Entries[f.Top].Depth < r.Entries[kept.Top].Depth {
				kept.Top = f.Top
			}
		} else {
			into[entry.Failure] = len(merged)
			merged = append(merged, f)
		}
		last = i
	}
	for i := range r.Entries {
		if entry := &r.Entries[i]; entry.Failure != None {
			entry.Failure = into[entry.Failure]
		}
	}
	r.Failures = merged
}

// echoed returns the failure that the one which begins at i reports again, or None. last is the origin before i.
func (r *Run) echoed(i, last int) int {
	entry, earlier := &r.Entries[i], None
	if last != None && (r.announcesBlock(last, i) || r.raisesAgain(last, i)) {
		return r.Entries[last].Failure
	}
	if entry.Kind == "" && entry.Cause != None {
		earlier = r.Entries[r.Entries[entry.Cause].Head].Failure
	}
	if earlier == None || earlier == entry.Failure || !r.repeats(r.failing(i), earlier) {
		return None
	}
	return earlier
}

// announcesBlock reports whether a policy.blocked event is about a call beside it, whose error tells of a guardrail.
func (r *Run) announcesBlock(event, call int) bool {
	block, e := &r.Entries[event], r.failing(call)
	return block.Kind == "" && block.Event.Type == aep.PolicyBlocked && block.Within == r.Entries[call].Within && e.Blocked && e.Type != aep.PolicyBlocked
}

// raisesAgain reports whether an error.raised event has the words of a call beside it that has failed.
func (r *Run) raisesAgain(call, event int) bool {
	failed, raised := &r.Entries[call], &r.Entries[event]
	return raised.Kind == "" && raised.Event.Type == aep.ErrorRaised && failed.Kind != "" && failed.End < event &&
		failed.Within == raised.Within && failed.Event.Session == raised.Event.Session && r.repeats(raised.Event, failed.Failure)
}

// FailedEvent returns the place of the event by which a step or a lone event failed.
func (r *Run) FailedEvent(i int) int {
	if r.failing(i) == r.Entries[i].Event {
		return i
	}
	return r.Entries[i].End
}

// StepFailed reports whether a step or a lone event failed, by its own error or one within it.
func (r *Run) StepFailed(i int) bool {
	e := r.failing(i)
	return e != nil && e.Failed
}
