// Package groups owns which failures are the same one: those of one agent's step whose
// errors are equal once the parts that vary are masked. Loops and policy blocks are grouped likewise.
//
// A failure's group follows from that failure alone, so no order of arrival and no other run can change it.
package groups

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

// Group is what its members have in common. Step, Type and Message may be "".
type Group struct {
	Kind        aep.FailureKind
	Agent, Step string
	// Type is the exception's class, or the policy that blocked.
	Type string
	// Message is masked.
	Message string
}

// idBytes gives a tenant with a million groups one chance in 150,000 that two of them share an id.
const idBytes = 7

// ID names the group. Its first letter is that of the kind.
func (g Group) ID() string {
	sum := sha256.Sum256([]byte(g.Agent + "\x00" + g.Step + "\x00" + g.Type + "\x00" + g.Message))
	return string(g.Kind[:1]) + hex.EncodeToString(sum[:idBytes])
}

var idPattern = regexp.MustCompile(`^.[0-9a-f]{14}$`)

// KindOf returns the kind of the group that has an id, or "" if no group could have it.
func KindOf(id string) aep.FailureKind {
	for _, kind := range aep.FailureKinds {
		if idPattern.MatchString(id) && id[0] == kind[0] {
			return kind
		}
	}
	return ""
}

// Member is one failure, loop or block of a run.
type Member struct {
	Group
	// Event is where it began, or the call that made a loop of those before it.
	Event *facts.Event
	// Error is the message as it was sent.
	Error string
	// Fatal says that the run failed by it.
	Recovered, Fatal bool
	// Provisional says that it lies below a span that has yet to arrive, which may name another agent.
	Provisional bool
}

// Of returns a run's failures and blocks, and then its loops.
func Of(r *run.Run) (members []Member) {
	for n := range r.Failures {
		members = append(members, failure(r, &r.Failures[n]))
	}
	for _, calls := range r.Loops() {
		call := calls[run.MinLoopCalls-1]
		group := Group{Kind: aep.KindLoop, Agent: r.AgentName(call), Step: r.Entries[call].Name}
		members = append(members, Member{Group: group, Event: r.Entries[call].Event, Provisional: awaitsAgent(r, call)})
	}
	return members
}

func failure(r *run.Run, f *run.Failure) Member {
	e := r.Entries[r.FailedEvent(f.Origin)].Event
	m := Member{
		Group: Group{Kind: aep.KindError, Agent: r.AgentName(f.Origin), Step: stepName(&r.Entries[f.Origin]), Type: e.ErrorType},
		Event: e, Error: f.Message, Recovered: f.Recovered, Fatal: r.Cause == f && (r.Status == run.Failed || r.IfSilent == run.Failed),
		Provisional: awaitsAgent(r, f.Origin),
	}
	if f.Block {
		m.Kind = aep.KindBlock
		m.Type, m.Error = r.BlockedBy(f)
		m.Step = cmp.Or(Mask(e.Action), m.Step)
	}
	m.Message = Mask(m.Error)
	return m
}

// stepName leaves out the name of a task that is a sentence, as that says what was asked and not which step it is.
func stepName(step *run.Entry) string {
	const maxNameWords = 3
	switch {
	case step.Kind == "":
		return step.Event.Tool
	case step.Kind == facts.KindTool, step.Kind == facts.KindModel, step.Kind == facts.KindAgent, step.Event.Node:
		return step.Name
	case step.Kind == facts.KindTask && strings.Count(step.Name, " ") >= maxNameWords:
		return ""
	}
	return Mask(step.Name)
}

func awaitsAgent(r *run.Run, i int) bool {
	// Deeper than this is not looked, so that a long chain of failures takes no more than linear time.
	const maxDepth = 64
	if r.Entries[i].Agent != run.None || r.Entries[i].Depth > maxDepth {
		return false
	}
	for r.Entries[i].Within != run.None {
		i = r.Entries[i].Within
	}
	return r.Orphan(i)
}
