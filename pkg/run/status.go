package run

import (
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

// Status says how a run stands.
type Status string

// The statuses.
const (
	Running   Status = "running"
	Stalled   Status = "stalled"
	Waiting   Status = "waiting"
	Completed Status = "completed"
	Failed    Status = "failed"
)

// Statuses lists the statuses.
var Statuses = []Status{Running, Stalled, Waiting, Completed, Failed}

const (
	// StallAfter is how long a run may be silent before it no longer counts as running.
	StallAfter = 15 * time.Minute
	// settleAfter outlasts an exporter's usual delay of 5 s, and its retries.
	settleAfter = time.Minute
)

// Outcome is a run's status, and what becomes of it if nothing more arrives.
type Outcome struct {
	Status Status
	// A run that is Running is IfSilent once nothing has arrived for Silence.
	IfSilent Status
	Silence  time.Duration
}

// After returns the status once a run has been silent for a while.
func (o Outcome) After(silence time.Duration) Status {
	if o.Status == Running && silence >= o.Silence {
		return o.IfSilent
	}
	return o.Status
}

// outermost counts the steps that are within no other.
type outermost struct {
	// roots have ended, and are whole runs by their own word. lastTask is the end of the last native one.
	roots, lastTask int
	// open ones have not ended. unplaced ones have, but may be part of something that has not.
	open, unplaced, orphans int
	// logged counts the roots that are log records.
	logged int
	// onlyModelCalls says that every unplaced step is one. midWork says that the last is no likely end of a run.
	onlyModelCalls, midWork bool
	last                    *facts.Event
	trueRoot                bool
}

func (r *Run) outermost() outermost {
	o := outermost{lastTask: None, onlyModelCalls: true}
	for i := range r.Entries {
		entry := &r.Entries[i]
		if entry.Within != None || entry.Event.Log {
			continue
		}
		native := isNative(entry.Event)
		if entry.Event.Logged {
			o.logged++
		}
		switch {
		case entry.Open() && (entry.Kind == facts.KindTask || !native):
			o.open++
		case entry.Kind == facts.KindTask && native:
			o.roots, o.lastTask = o.roots+1, max(o.lastTask, entry.End)
		case !native && !r.Orphan(i):
			o.roots++
			o.trueRoot = o.trueRoot || !entry.Event.Outermost
		default:
			o.unplaced++
			if !native {
				o.orphans++
			}
			o.onlyModelCalls = o.onlyModelCalls && entry.Kind == facts.KindModel && !entry.Open()
			o.last, o.midWork = r.Ending(i), r.midWork(i)
		}
	}
	return o
}

// midWork reports whether a run that fell silent after an entry had more to do.
func (r *Run) midWork(i int) bool {
	entry := &r.Entries[i]
	if isNative(entry.Event) {
		return entry.Open() || entry.Kind == "" && r.failing(i) == nil
	}
	return entry.Kind != facts.KindModel && entry.Kind != facts.KindAgent && !entry.Event.Answer
}

// decide sets the outcome and the cause.
func (r *Run) decide() {
	o := r.outermost()
	fatal := r.findCause(o.lastTask)
	ended := Completed
	switch {
	case fatal && r.Entries[r.Cause.Top].Within == None && !r.Orphan(r.Cause.Top):
		ended = Failed
	case r.interrupted() || !fatal && r.leftToCaller():
		ended = Waiting
	case fatal:
		ended = Failed
	}

	switch {
	case o.logged > 0 && o.logged == o.roots+o.unplaced:
		r.Outcome = r.decideLogged(ended)
	case o.open > 0 && ended == Waiting:
		r.Outcome = Outcome{Status: Waiting}
	case o.open > 0 || o.roots+o.unplaced == 0:
		r.Outcome = Outcome{Running, Stalled, StallAfter}
	// Spans beside one whose parent is remote show that the caller reports here too.
	case o.trueRoot || o.roots > 0 && o.orphans == 0:
		r.Outcome = Outcome{Status: ended}
	case o.onlyModelCalls && o.orphans == 0: // native model calls that no task holds
		r.Outcome = Outcome{Status: ended}
	case o.onlyModelCalls && !o.last.WantsTools: // a sender may export nothing else
		r.Outcome = Outcome{Running, ended, settleAfter}
	case o.midWork:
		r.Outcome = Outcome{Running, Stalled, StallAfter}
	default:
		r.Outcome = Outcome{Running, ended, StallAfter}
	}
}

// findCause takes the failure that reached the top, or else the last that was not recovered
// from. It reports whether that fails the run. What comes after the end of the last task does not.
func (r *Run) findCause(lastTask int) (fatal bool) {
	const side, work, top = 1, 2, 3
	best, bestEnd := 0, 0
	for n := range r.Failures {
		f, rank, end := &r.Failures[n], work, r.topEnd(n)
		switch entry := &r.Entries[f.Top]; {
		case f.Recovered:
			continue
		case f.Side || lastTask != None && end > lastTask && isNative(entry.Event):
			rank = side
		case entry.Within == None && entry.Kind != "" && !r.Orphan(f.Top) && !entry.Event.Logged:
			rank = top
		}
		if rank > best || rank == best && end > bestEnd {
			r.Cause, best, bestEnd = f, rank, end
		}
	}
	return best >= work
}

// decideLogged settles a run of log records by its last step, since no record ends it. It never
// stalls: a person may have stopped it, or be thinking about a permission.
func (r *Run) decideLogged(ended Status) Outcome {
	var last *facts.Event
	pending := false
	for i := range r.Entries {
		entry := &r.Entries[i]
		switch e := entry.Event; {
		case e.Logged:
			last = e
		case e.Asks: // a new prompt
			last, pending = nil, false
		case e.CallID != "" && entry.Within == None: // a tool that was allowed, and has no result yet
			pending = true
		}
	}
	switch {
	case last == nil || last.Kind != facts.KindModel || last.Cause != "" || !last.Failed && (pending || ended != Completed):
		return Outcome{Running, ended, StallAfter}
	case last.Failed && last.MayRetry:
		return Outcome{Running, ended, settleAfter}
	}
	return Outcome{Status: ended}
}

// Final is the status that the run has or will have, if nothing more arrives.
func (o Outcome) Final() Status { return o.After(o.Silence) }

// FailedBy returns, for a run whose Final status is Failed, the event by which the cause got furthest up, and the
// end of the outermost work. Events that come late can change the first, but only new work changes the second.
func (r *Run) FailedBy() (cause, end *facts.Event) {
	cause = r.Entries[r.FailedEvent(r.Cause.Top)].Event
	last := None
	for i := range r.Entries {
		entry := &r.Entries[i]
		isWhole := entry.Kind == facts.KindTask || entry.Kind != "" && entry.Event.Span && !entry.Event.Logged && !r.Orphan(i)
		if entry.Within == None && isWhole {
			last = max(last, entry.End)
		}
	}
	if last == None {
		return cause, cause
	}
	return cause, r.Entries[last].Event
}
