package digest

import (
	"cmp"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// maxOperation is as long as a duration_ms may be. Past it, a clock was wrong.
const maxOperation = 366 * 24 * time.Hour

// The types of operation, named as the reference server names them.
const (
	callOperation       = "tool.called→tool.result"
	taskOperation       = "task.created→task.completed"
	failedTaskOperation = "task.created→task.failed"
)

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

// operationType is "" for an entry that is no call or task that ran to its end.
func operationType(t *run.Run, i int) string {
	s := &t.Entries[i]
	switch {
	case !s.IsStep() || s.Open() || t.Ending(i).Type == aep.PolicyBlocked:
		return ""
	case s.Kind == facts.KindTool || s.Kind == facts.KindModel:
		return callOperation
	case s.Kind != facts.KindTask && s.Kind != facts.KindAgent && !s.Event.EndsTask():
		return ""
	case t.StepFailed(i):
		return failedTaskOperation
	}
	return taskOperation
}

func (d *Digest) addOperation(t *run.Run, i int) {
	opType := operationType(t, i)
	if opType == "" {
		return
	}
	step, start, end := &t.Entries[i], t.Entries[i].Event, t.Ending(i)
	took := time.Duration(min(step.To-step.From, maxOperation.Microseconds()+1)) * time.Microsecond
	switch {
	case start == end && !end.Span && !end.HasDuration:
		d.Rollup.At(Operations, end.Time, rollup.Labels{})[Unmatched]++
		return
	case start == end && !end.HasDuration, end.Time.Before(start.Time), took > maxOperation:
		d.Rollup.At(Operations, end.Time, rollup.Labels{})[Untimed]++
		return
	}
	op := Operation{
		ID: end.ID, Type: d.tag(TagOperation, opType), Source: start.Source, Agent: d.tag(TagAgent, t.AgentName(i)),
		Session: start.Session, Failed: t.StepFailed(i), End: end.Time.UnixMicro(), Duration: took.Microseconds(),
	}
	labels := d.classify(&op, start, end, step.Kind)
	h := d.Activity.at(end.Time)
	for _, counts := range []rollup.Counts{d.Rollup.At(Operations, end.Time, labels), h.Sessions.Of(rollup.Cell{Labels: rollup.Labels{op.Session}})} {
		counts[rollup.Count]++
		if op.Failed {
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
func (d *Digest) classify(op *Operation, start, end *facts.Event, kind string) rollup.Labels {
	labels := rollup.Labels{OperationType: op.Type, OperationAgent: op.Agent}
	if op.Type != callOperation {
		op.Kind, op.Name = "task", cmp.Or(start.Task, end.Task, start.Subject)
		return labels
	}
	tool, model := cmp.Or(start.Tool, end.Tool), cmp.Or(end.Model, start.Model)
	callsModel := kind == facts.KindModel
	if callsModel {
		op.Kind, op.Name, labels[OperationModel] = facts.KindModel, model, d.tag(TagModel, model)
	}
	if tool != "" || !callsModel {
		op.Kind, op.Name, labels[OperationTool] = facts.KindTool, tool, d.tag(TagTool, tool)
	}
	return labels
}
