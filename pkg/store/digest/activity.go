package digest

import (
	"cmp"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// The series of analytics. Each event adds to the hour of its own time.
const (
	// Operations has the labels from OperationType on, and histograms of durations and of the times to a first token.
	Operations = "operations"
	// Blocks has a policy, an action and a source.
	Blocks = "blocks"
	// Failures has no labels. A failure is in the hour in which it began.
	Failures = "failures"
	// Tokens has an agent, UsageLabels and the outcome of the step.
	Tokens = "tokens"

	// Unmatched counts, in Operations, the ends without a start. Untimed counts those with impossible times.
	Unmatched = rollup.OwnSlots
	Untimed   = rollup.OwnSlots + 1
)

// Unspecified stands for a value that events are grouped by and do not have.
const Unspecified = "(unspecified)"

// The tags by which each group of analytics leads to its workflows. Their names are parameters of the list.
const (
	TagTool         = "tool"
	TagModel        = "model"
	TagAgent        = "agent"
	TagOperation    = "operation"
	TagPolicy       = "policy"
	TagAction       = "action_blocked"
	TagBlockedAgent = "blocked_source"
	// TagFailure has the id of a group of failures.
	TagFailure = "failure"
	// TagBlocked has the value "true".
	TagBlocked = "blocked"
)

// DoerOf returns the agent and the model that a cell of Operations or Tokens is of. Either is "" where there is none.
func DoerOf(cell rollup.Cell) (agent, model string) {
	switch l := &cell.Labels; cell.Series {
	case Operations:
		return l[OperationAgent], l[OperationModel]
	case Tokens:
		return l[0], cmp.Or(l[1], Unspecified)
	}
	return "", ""
}

func (d *Digest) addActivity(r *run.Run) {
	for n := range r.Failures {
		f := &r.Failures[n]
		if !f.Block {
			d.at(Failures, r.Entries[r.FailedEvent(f.Origin)].Event.Time, rollup.Labels{})[rollup.Count]++
			continue
		}
		b := blockOf(r, f)
		at := time.UnixMicro(b.Time)
		d.tag(TagBlocked, "true")
		d.at(Blocks, at, rollup.Labels{d.tag(TagPolicy, b.Policy), d.tag(TagAction, b.Action), d.tag(TagBlockedAgent, b.Source)})[rollup.Count]++
		if d.LastBlock.IsZero() || at.After(d.LastBlock) {
			d.LastBlock = at
		}
	}
	for i := range r.Entries {
		e := r.Entries[i].Event
		d.addOperation(r, i)
		if r.Entries[i].Counted {
			model, terms := rollup.UsageLabels(*e.Usage)
			d.at(Tokens, e.Time, rollup.Labels{d.tag(TagAgent, r.AgentName(i)), model, terms, outcomeOf(r, r.Entries[i].Head)}).AddUsage(*e.Usage)
			d.tag(TagModel, model)
		}
	}
}

// Block is a policy block. Time is in Unix microseconds.
type Block struct {
	ID      string   `json:"id"`
	Time    int64    `json:"time"`
	Seq     int64    `json:"seq"`
	Source  string   `json:"source"`
	Session string   `json:"session"`
	Role    aep.Role `json:"role,omitempty"`
	Policy  string   `json:"policy,omitempty"`
	Reason  string   `json:"reason,omitempty"`
	Action  string   `json:"action,omitempty"`
}

// CompareBlocks puts the latest first.
func CompareBlocks(a, b Block) int {
	return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(b.Seq, a.Seq))
}

func blockOf(r *run.Run, f *run.Failure) Block {
	e := r.Entries[r.FailedEvent(f.Origin)].Event
	policy, reason := e.Policy, e.Reason
	if e.Span { // a guardrail's
		policy, reason = cmp.Or(policy, e.Subject), cmp.Or(reason, f.Message)
	}
	return Block{e.ID, e.Time.UnixMicro(), e.Seq, e.Source, e.Session, e.Role, policy, reason, e.Action}
}
