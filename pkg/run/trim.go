package run

import (
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

// Trim chooses about limit events that can stand for a long run while more of it arrives: read
// with later events they give the run's status and texts, and those events their starts and parents.
// What the other events add to a total is then the difference between the two readings.
func (r *Run) Trim(limit int) []*facts.Event {
	t := trimmer{Run: r, kept: make([]bool, len(r.Entries)), room: limit / 2}
	_, input := r.input()
	_, output := r.output()
	_, about := r.about()
	for _, i := range append([]int{r.nameEntry(), input, output}, about...) {
		t.keep(i)
	}
	if r.Cause != nil {
		t.keep(r.Cause.Origin)
	}
	t.keepLast(1, func(i int) bool { return r.didWork(i) })
	t.keepLast(1, func(i int) bool { return r.Entries[i].Event.Interrupted })
	t.keepLast(1, func(i int) bool { return r.Entries[i].Kind != "" && r.Entries[i].Within == None && !r.Orphan(i) })
	t.keepLast(limit, func(i int) bool { return r.Entries[i].Open() && r.Entries[i].Within == None })
	t.keepLast(maxRising, func(i int) bool { f := r.Entries[i].Failure; return f != None && !r.Failures[f].Recovered })
	t.keepUsageOfMissingParents()
	t.keepLast(limit, func(i int) bool { return r.Entries[i].Open() })
	t.room += limit / 2
	t.keepLast(limit, func(int) bool { return true })

	var events []*facts.Event
	for i, kept := range t.kept {
		if kept {
			events = append(events, r.sent[i])
		}
	}
	return events
}

type trimmer struct {
	*Run
	kept []bool
	room int
}

// keep takes an entry with the steps around it, each with both its events.
func (t *trimmer) keep(i int) {
	for ; i != None && !t.kept[i] && t.room > 0; i = t.Entries[i].Within {
		t.kept[i] = true
		t.room--
		// An end lies within its own step, so that comes next.
		if end := t.Entries[i].End; end != None && !t.kept[end] {
			t.kept[end] = true
			t.room--
		}
	}
}

func (t *trimmer) keepLast(n int, wanted func(i int) bool) {
	for i := len(t.Entries) - 1; i >= 0 && n > 0 && t.room > 0; i-- {
		if wanted(i) {
			t.keep(i)
			n--
		}
	}
}

// keepUsageOfMissingParents keeps one call below each span that has yet to arrive, or that span's sum of them would count too.
func (t *trimmer) keepUsageOfMissingParents() {
	done, top := map[string]bool{}, None
	for _, i := range t.Downward {
		if t.Entries[i].Within == None {
			top = i
		}
		if parent := t.Entries[top].Event.Cause; t.Entries[i].Counted && t.Orphan(top) && !done[parent] {
			done[parent] = true
			t.keep(i)
		}
	}
}

// Shift returns the totals of a long run, given those of the events that stand for it before and after more arrived.
func (t Totals) Shift(before, after Totals) Totals {
	switch {
	case t.From == 0 && t.To == 0:
		t.From, t.To = after.From, after.To
	case after.From != 0 || after.To != 0:
		t.From, t.To = min(t.From, after.From), max(t.To, after.To)
	}
	t.Failures += after.Failures - before.Failures
	t.Blocks += after.Blocks - before.Blocks
	t.Agents += after.Agents - before.Agents
	t.Usage = slices.Clone(t.Usage)
	t.Usage.Add(after.Usage...)
	t.Usage.Subtract(before.Usage...)
	return t
}
