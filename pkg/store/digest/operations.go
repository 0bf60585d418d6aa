package digest

import (
	"cmp"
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
	CallOperation       = "tool.called→tool.result"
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
	OperationOutcome
)

// Failed is the outcome of a step that failed. Any other has "".
const Failed = "failed"

func outcomeOf(r *run.Run, step int) string {
	if r.StepFailed(step) {
		return Failed
	}
	return ""
}

// operationType is "" for an entry that is no call or task that ran to its end.
func operationType(t *run.Run, i int) string {
	s := &t.Entries[i]
	switch {
	case !s.IsStep() || s.Open() || t.Ending(i).Type == aep.PolicyBlocked:
		return ""
	case s.Kind == facts.KindTool || s.Kind == facts.KindModel:
		return CallOperation
	case s.Kind != facts.KindTask && s.Kind != facts.KindAgent && !s.Event.EndsTask():
		return ""
	case t.StepFailed(i):
		return failedTaskOperation
	}
	return taskOperation
}

// operationAt returns the operation that a step is, with its labels. If it has no ID, fault is Unmatched or Untimed, or 0 for a step of another kind.
func operationAt(r *run.Run, i int) (op Operation, labels rollup.Labels, fault rollup.Slot) {
	opType := operationType(r, i)
	if opType == "" {
		return op, labels, 0
	}
	step, start, end := &r.Entries[i], r.Entries[i].Event, r.Ending(i)
	switch {
	case start == end && !end.Span && !end.HasDuration:
		return op, labels, Unmatched
	case start == end && !end.HasDuration, end.Time.Before(start.Time), step.To-step.From > maxOperation.Microseconds():
		return op, labels, Untimed
	}
	op = Operation{
		ID: end.ID, Type: opType, Source: start.Source, Agent: cmp.Or(r.AgentName(i), Unspecified),
		Session: start.Session, Failed: r.StepFailed(i), End: end.Time.UnixMicro(), Duration: step.To - step.From,
	}
	labels = rollup.Labels{OperationType: op.Type, OperationAgent: op.Agent, OperationOutcome: outcomeOf(r, i)}
	if opType != CallOperation {
		op.Kind, op.Name = facts.KindTask, cmp.Or(start.Task, end.Task, start.Subject)
		return op, labels, 0
	}
	// A native call may be to a tool and a model at once.
	tool, model := cmp.Or(start.Tool, end.Tool), cmp.Or(end.Model, start.Model)
	if step.Kind == facts.KindModel {
		op.Kind, op.Name, labels[OperationModel] = facts.KindModel, model, cmp.Or(model, Unspecified)
	}
	if tool != "" || step.Kind != facts.KindModel {
		op.Kind, op.Name, labels[OperationTool] = facts.KindTool, tool, cmp.Or(tool, Unspecified)
	}
	return op, labels, 0
}

var operationTags = [...]string{OperationType: TagOperation, OperationAgent: TagAgent, OperationTool: TagTool, OperationModel: TagModel}

func (d *Digest) addOperation(r *run.Run, i int) {
	op, labels, fault := operationAt(r, i)
	if fault != 0 {
		d.at(Operations, r.Ending(i).Time, labels)[fault]++
	}
	if op.ID == "" {
		return
	}
	for n, name := range operationTags {
		if labels[n] != "" {
			d.tag(name, labels[n])
		}
	}
	counts := d.at(Operations, r.Ending(i).Time, labels)
	counts[rollup.Count]++
	if op.Failed {
		counts[rollup.Failures]++
	}
	counts.Observe(time.Duration(op.Duration) * time.Microsecond)
	if first := r.Ending(i).FirstToken; first > 0 {
		rollup.FirstTokens.Observe(counts, first)
	}
	d.Operations++
	d.Slowest = max(d.Slowest, op.Duration+1)
}
