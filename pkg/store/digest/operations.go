package digest

import (
	"cmp"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/tree"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// maxOperation is as long as a duration_ms may be. Past it, a clock was wrong.
const maxOperation = 366 * 24 * time.Hour

// operationTypes gives, for each type of end, the type of its start and the name of the pair.
var operationTypes = map[aep.Type]struct {
	start aep.Type
	name  string
}{
	aep.ToolResult:    {aep.ToolCalled, "tool.called→tool.result"},
	aep.TaskCompleted: {aep.TaskCreated, "task.created→task.completed"},
	aep.TaskFailed:    {aep.TaskCreated, "task.created→task.failed"},
}

// Operation is a call or a task: an end with the start that caused it, or one span.
type Operation struct {
	// ID is that of the end.
	ID      string `json:"id"`
	Kind    string `json:"kind"`
	Type    string `json:"type"`
	Name    string `json:"name,omitempty"`
	Source  string `json:"source"`
	Agent   string `json:"agent"`
	Session string `json:"session"`
	Failed  bool   `json:"failed,omitzero"`
	// End is in Unix microseconds, and Duration in microseconds.
	End      int64 `json:"end"`
	Duration int64 `json:"duration"`
}

// CompareOperations puts the longest first.
func CompareOperations(a, b Operation) int {
	return cmp.Or(cmp.Compare(b.Duration, a.Duration), cmp.Compare(b.End, a.End), cmp.Compare(a.ID, b.ID))
}

// The places of the labels of Operations. Tool and model are "" where they do not apply.
const (
	OperationType = iota
	OperationAgent
	OperationTool
	OperationModel
)

func (d *Digest) addOperation(t *run.Trace, i int) {
	end := &t.Events[i]
	pair, isEnd := operationTypes[end.Type]
	if !isEnd {
		return
	}
	first, took, timed := i, end.Duration, end.HasDuration
	if !end.Span {
		if first = t.Causes[i]; first == tree.None || t.Events[first].Type != pair.start || t.Events[first].Span {
			d.Rollup.At(Operations, end.Time, rollup.Labels{})[Unmatched]++
			return
		}
		took = end.Time.Sub(t.Events[first].Time)
		timed = took >= 0 && took <= maxOperation
	}
	if !timed {
		d.Rollup.At(Operations, end.Time, rollup.Labels{})[Untimed]++
		return
	}
	start := &t.Events[first]
	op := Operation{
		ID: end.ID, Type: d.tag(TagOperation, pair.name), Source: start.Source, Agent: d.tag(TagAgent, t.AgentName(first)),
		Session: start.Session, Failed: end.Failed, End: end.Time.UnixMicro(), Duration: took.Microseconds(),
	}
	labels := d.classify(&op, start, end)
	h := d.Activity.at(end.Time)
	for _, counts := range []rollup.Counts{d.Rollup.At(Operations, end.Time, labels), h.Sessions.Of(rollup.Cell{Labels: rollup.Labels{op.Session}})} {
		if counts[rollup.Count]++; op.Failed {
			counts[rollup.Failures]++
		}
		counts.Observe(took)
	}
	d.Activity.Slowest = max(d.Activity.Slowest, op.Duration)
	if n := len(h.Slowest); n < KeptSlowest || op.Duration >= h.Slowest[n-1].Duration {
		place, _ := slices.BinarySearchFunc(h.Slowest, op, CompareOperations)
		h.Slowest = slices.Insert(h.Slowest, place, op)[:min(n+1, KeptSlowest)]
	}
}

// classify gives an operation its kind and name, and returns its labels. A native
// call may be to a tool and a model at once.
func (d *Digest) classify(op *Operation, start, end *facts.Event) rollup.Labels {
	labels := rollup.Labels{OperationType: op.Type, OperationAgent: op.Agent}
	if end.Type != aep.ToolResult {
		op.Kind, op.Name = "task", cmp.Or(start.Task, end.Task, start.Subject)
		return labels
	}
	tool, model := cmp.Or(start.Tool, end.Tool), cmp.Or(end.Model, start.Model)
	callsModel := model != "" || end.Kind == facts.KindModel
	if callsModel {
		op.Kind, op.Name, labels[OperationModel] = facts.KindModel, model, d.tag(TagModel, model)
	}
	if tool != "" || !callsModel {
		op.Kind, op.Name, labels[OperationTool] = facts.KindTool, tool, d.tag(TagTool, tool)
	}
	return labels
}
