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
	// Operations has the labels from OperationType on, and a histogram of durations.
	Operations = "operations"
	// Blocks has a policy, an action and a source.
	Blocks = "blocks"
	// Tokens has an agent and UsageLabels.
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
	// TagBlocked has the value "true".
	TagBlocked = "blocked"
)

// ActivityTags lists those tags.
var ActivityTags = []string{TagTool, TagModel, TagAgent, TagOperation, TagPolicy, TagAction, TagBlockedAgent, TagBlocked}

// What a workflow keeps of each hour. A reply that lists no more than these is exact.
const (
	KeptSlowest = 20
	KeptBlocks  = 1000
)

// Activity is what analytics needs of a workflow that is not a sum.
type Activity struct {
	Measures
	// Started is the time of the earliest event.
	Started time.Time
	// Hours has those with an operation or a block.
	Hours map[rollup.Hour]*Highlights

	tagged map[Tag]bool
}

// Measures are what workflows are compared by.
type Measures struct {
	Events, Errors, Blocks int64
	// Slowest is the duration of the longest operation in microseconds, or -1 if there is none.
	Slowest int64
}

// Highlights are a workflow's candidates, in one hour, for the lists of analytics.
type Highlights struct {
	// Slowest is longest first, and Blocks earliest first.
	Slowest []Operation
	Blocks  []Block
	// Sessions has the operations of each, in cells whose one label is its id.
	Sessions rollup.Rollup
}

// Block is a policy.blocked event. Time is in Unix microseconds.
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

func (d *Digest) addActivity(t *run.Run) {
	a := &d.Activity
	if a.Events == 0 {
		a.Started, a.Slowest, a.Hours, a.tagged = t.Entries[0].Event.Time, -1, map[rollup.Hour]*Highlights{}, map[Tag]bool{}
	}
	a.Events += int64(len(t.Entries))
	for n := range t.Failures {
		if f := &t.Failures[n]; f.Block {
			d.addBlock(t, f)
		} else {
			a.Errors++
		}
	}
	for i := range t.Entries {
		e := t.Entries[i].Event
		d.addOperation(t, i)
		if t.Entries[i].Counted {
			model, costed := rollup.UsageLabels(*e.Usage)
			d.Rollup.At(Tokens, e.Time, rollup.Labels{d.tag(TagAgent, t.AgentName(i)), model, costed}).AddUsage(*e.Usage)
			d.tag(TagModel, model)
		}
	}
}

func (d *Digest) addBlock(t *run.Run, f *run.Failure) {
	e := t.Entries[t.FailedEvent(f.Origin)].Event
	policy, reason := e.Policy, e.Reason
	if e.Span { // a guardrail's
		policy, reason = cmp.Or(policy, e.Subject), cmp.Or(reason, f.Message)
	}
	d.Activity.Blocks++
	d.tag(TagBlocked, "true")
	d.Rollup.At(Blocks, e.Time, rollup.Labels{d.tag(TagPolicy, policy), d.tag(TagAction, e.Action), d.tag(TagBlockedAgent, e.Source)})[rollup.Count]++
	h := d.Activity.at(e.Time)
	h.Blocks = append(h.Blocks, Block{e.ID, e.Time.UnixMicro(), e.Seq, e.Source, e.Session, e.Role, policy, reason, e.Action})
	h.Blocks = h.Blocks[max(0, len(h.Blocks)-KeptBlocks):]
}

// tag tags the workflow, and returns the name of the group.
func (d *Digest) tag(name, value string) string {
	tag := Tag{Name: name, Value: cmp.Or(value, Unspecified)}
	if !d.Activity.tagged[tag] {
		d.Activity.tagged[tag], d.Tags = true, append(d.Tags, tag)
	}
	return tag.Value
}

func (a *Activity) at(t time.Time) *Highlights {
	hour := rollup.HourOf(t)
	if a.Hours[hour] == nil {
		a.Hours[hour] = &Highlights{Sessions: rollup.Rollup{}}
	}
	return a.Hours[hour]
}
