package run

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

const maxTags = 50

// Summary is what a list says of a run.
type Summary struct {
	Outcome
	// Name is the outermost agent's, or else the root step's.
	Name string
	// Input and Output are the start of what the user last asked, and of the final answer.
	Input, Output string
	// Failure is Run.Cause in one line, unless that does not fail the run.
	Failure string
	facts.About
	Totals
}

// Totals are the parts of a summary that add up.
type Totals struct {
	// From and To are in Unix microseconds. Both are 0 for a run that has only log records.
	From, To                 int64
	Failures, Blocks, Agents int64
	Usage                    usage.Tally
}

// Duration is from the first start to the last end.
func (t Totals) Duration() time.Duration { return time.Duration(t.To-t.From) * time.Microsecond }

// Summary sums the run up.
func (r *Run) Summary() Summary {
	s := Summary{Outcome: r.Outcome, Name: r.name(), Totals: r.Totals()}
	s.About = r.About()
	s.Input, _ = r.input()
	s.Output, _ = r.output()
	if r.Status == Failed || r.IfSilent == Failed {
		s.Failure = r.Describe(r.Cause)
	}
	return s
}

// Totals counts the run.
func (r *Run) Totals() (t Totals) {
	t.From, t.To = math.MaxInt64, math.MinInt64
	for i := range r.Entries {
		entry := &r.Entries[i]
		if !entry.Event.Log {
			t.From, t.To = min(t.From, entry.From), max(t.To, entry.To)
		}
		if entry.Agent == i {
			t.Agents++
		}
		if entry.Counted {
			t.Usage.Add(*entry.Event.Usage)
		}
	}
	if t.From > t.To {
		t.From, t.To = 0, 0
	}
	for _, f := range r.Failures {
		if f.Block {
			t.Blocks++
		} else {
			t.Failures++
		}
	}
	return t
}

// Describe says in one line what a failure was.
func (r *Run) Describe(f *Failure) string {
	if !f.Block {
		return cmp.Or(oneLine(f.Message), cmp.Or(r.Entries[f.Origin].Name, "A step")+" failed")
	}
	policy, reason := r.BlockedBy(f)
	if reason == "" {
		return "Blocked by " + cmp.Or(policy, "a policy")
	}
	return "Blocked by " + cmp.Or(policy, "a policy") + ": " + reason
}

// BlockedBy returns the policy of a block and its reason. Either may be "".
func (r *Run) BlockedBy(f *Failure) (policy, reason string) {
	policy, reason = r.failing(f.Origin).Policy, oneLine(f.Message)
	if origin := &r.Entries[f.Origin]; origin.Kind == facts.KindGuardrail {
		policy = cmp.Or(policy, origin.Name)
	}
	if reason == policy {
		return policy, ""
	}
	return policy, reason
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// outermostOf returns the entry that is least deep and then began first, among those wanted.
func (r *Run) outermostOf(wanted func(i int) bool) int {
	best := None
	for i := range r.Entries {
		if wanted(i) && (best == None || r.outranks(i, best)) {
			best = i
		}
	}
	return best
}

// outranks puts an orphan last: it lies deeper than it seems.
func (r *Run) outranks(a, b int) bool {
	if r.Orphan(a) != r.Orphan(b) {
		return r.Orphan(b)
	}
	return cmp.Or(cmp.Compare(r.Entries[a].Depth, r.Entries[b].Depth), cmp.Compare(r.Entries[a].From, r.Entries[b].From)) < 0
}

// nameEntry is the entry that a run is named after, or None if it has only log records.
func (r *Run) nameEntry() int {
	if agent := r.outermostOf(r.namesRun); agent != None {
		return agent
	}
	return r.outermostOf(func(i int) bool { return !r.Entries[i].Event.Log })
}

// namesRun leaves out a sub-agent that is known from log records, since the main agent there has no step.
func (r *Run) namesRun(i int) bool {
	entry := &r.Entries[i]
	if entry.Event.Logged {
		return entry.Agent == None && entry.Event.Cause == ""
	}
	if !r.showsAgent(i) || entry.Event.Span {
		return r.showsAgent(i)
	}
	// A graph's node is an agent only if it holds work of its own.
	return entry.Within != None && r.withinGroups(i) && (entry.Event.Kind != "node" || entry.holdsWork)
}

// withinGroups reports whether a native task was started by a root that only groups agents.
func (r *Run) withinGroups(i int) bool {
	outer := &r.Entries[r.Entries[i].Within]
	if outer.Kind == facts.KindHandoff && outer.Within != None {
		outer = &r.Entries[outer.Within]
	}
	return outer.Event.Groups && outer.Within == None
}

func (r *Run) name() string {
	i := r.nameEntry()
	switch {
	case i == None:
		return ""
	case r.Entries[i].Event.Workload != nil && r.Entries[i].Event.Workload.Name != "":
		return r.Entries[i].Event.Workload.Name
	case r.showsAgent(i) || isNative(r.Entries[i].Event):
		return r.PlainAgentName(i)
	}
	return cmp.Or(r.Entries[i].Event.Subject, r.Entries[i].Name)
}

// About says whose the run is, and where it ran.
func (r *Run) About() facts.About {
	about, _ := r.about()
	return about
}

// about takes each field from the outermost event that has it, and returns those events too.
func (r *Run) about() (about facts.About, sources []int) {
	fields := func(a *facts.About) [4]*string {
		return [...]*string{&a.Conversation, &a.User, &a.Environment, &a.Release}
	}
	from := [4]int{None, None, None, None}
	for i := range r.Entries {
		said := r.Entries[i].Event.About
		if said == nil {
			continue
		}
		for n, field := range fields(said) {
			if *field != "" && (from[n] == None || r.outranks(i, from[n])) {
				*fields(&about)[n], from[n] = *field, i
			}
		}
		for _, tag := range said.Tags {
			if place, known := slices.BinarySearch(about.Tags, tag); !known && place < maxTags {
				about.Tags, sources = slices.Insert(about.Tags, place, tag), append(sources, i)
				about.Tags = about.Tags[:min(len(about.Tags), maxTags)]
			}
		}
	}
	return about, append(sources, from[:]...)
}
