package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"time"

	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

const (
	defaultMaxSteps = 1000
	maxResultText   = 2048
)

// ErrStepLimit means that a token was left after Options.MaxSteps activations.
var ErrStepLimit = errors.New("the step limit was reached")

// NodeError is the failure of a node, which ends its run.
type NodeError struct {
	Node string
	Err  error
}

func (e *NodeError) Error() string { return fmt.Sprintf("node %q failed: %v", e.Node, e.Err) }
func (e *NodeError) Unwrap() error { return e.Err }

// Options shape one run.
type Options struct {
	// DeploymentID is required. It says where the workload runs, such as "prod".
	DeploymentID string
	// EntryNodes each get a first token. They default to the nodes that no edge
	// leads to or, if there is none, to all.
	EntryNodes []string
	// MaxSteps bounds the activations. It defaults to 1,000.
	MaxSteps int
	// Emitter, if set, gets the run as a workflow whose trace id is the run id.
	Emitter *aep.Emitter
}

// Run runs the workload until no token is left, a node stops it or fails, or
// ctx ends. Unless the options are wrong, it returns a report also with an error.
func (w *Workload) Run(ctx context.Context, payload any, o Options) (*Report, error) {
	return w.execute(ctx, payload, o, func(Event) {})
}

// Stream is Run that yields each event as it happens, and those that a node
// makes once the node returns. The last has the report and Run's error. Leaving
// the loop cancels the run.
func (w *Workload) Stream(ctx context.Context, payload any, o Options) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		listening := true
		report, err := w.execute(ctx, payload, o, func(e Event) {
			listening = listening && yield(e, nil)
			if !listening {
				cancel()
			}
		})
		if listening {
			yield(Event{Entry: Entry{Type: WorkflowFinished, Time: now()}, Report: report}, err)
		}
	}
}

// run is a run in progress.
type run struct {
	*Report
	workload *Workload
	reporter reporter
	queue    []*Token
	state    map[string]any
	// unsent are events that stream has not had yet.
	unsent []Event
	stream func(Event)
}

func now() time.Time { return time.Now().UTC() }

func (w *Workload) execute(ctx context.Context, payload any, o Options, stream func(Event)) (*Report, error) {
	if len(o.EntryNodes) == 0 {
		o.EntryNodes = w.entries()
	}
	switch err := w.checkNames(o.EntryNodes...); {
	case o.DeploymentID == "":
		return nil, errors.New("a run needs a DeploymentID")
	case len(w.nodes) == 0:
		return nil, errors.New("the workload has no nodes")
	case err != nil:
		return nil, fmt.Errorf("entry node: %w", err)
	}

	r := &run{workload: w, state: map[string]any{}, stream: stream, Report: &Report{
		Results: map[string][]Result{},
		Identity: Identity{
			WorkloadID: w.ID(), Name: w.class.Name, Version: w.class.Version,
			LogicID: w.LogicID(), RunID: uuid.NewString(), DeploymentID: o.DeploymentID,
		},
	}}
	r.reporter = reporter{emitter: o.Emitter, identity: r.Identity}
	started := r.reporter.runStarted(w, payload)
	for _, name := range o.EntryNodes {
		r.enqueue(&Token{Origin: EntryNode, Payload: payload, target: name, cause: started.id}, map[string]any{"seed": true})
	}
	err := r.drain(ctx, cmp.Or(o.MaxSteps, defaultMaxSteps))
	r.reporter.runEnded(started, err)
	r.flush()
	return r.Report, err
}

func (r *run) drain(ctx context.Context, maxSteps int) error {
	for steps := 0; len(r.queue) > 0; steps++ {
		token := r.queue[0]
		r.queue = r.queue[1:]
		r.note(Entry{Type: TokenDequeued, TokenID: token.ID, Source: token.Origin, Target: token.target,
			Metadata: map[string]any{"payload_repr": fmt.Sprintf("%+v", token.Payload)}}, token.Payload)
		if steps >= maxSteps {
			return fmt.Errorf("%w: %d", ErrStepLimit, maxSteps)
		}
		if stopped, err := r.activate(ctx, token); stopped || err != nil {
			return err
		}
	}
	return nil
}

func (r *run) activate(ctx context.Context, token *Token) (stopped bool, err error) {
	r.flush()
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	n := r.workload.named[token.target]
	entry := func(kind string, metadata map[string]any) Entry {
		return Entry{Type: kind, Time: now(), TokenID: token.ID, Source: n.spec.Name, Metadata: metadata}
	}
	r.stream(Event{Entry: entry(NodeStarted, nil), Value: token.Payload})
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}

	a := &Activation{Identity: r.Identity, Token: token, State: r.state, run: r, node: n, started: r.reporter.nodeStarted(n, token)}
	result, err := a.call(ctx)
	r.reporter.nodeEnded(a, result, err)
	if err != nil {
		r.note(entry(NodeFailed, map[string]any{"exception": err.Error()}), err)
		return false, &NodeError{Node: n.spec.Name, Err: err}
	}
	r.Results[n.spec.Name] = append(r.Results[n.spec.Name], Result{TokenID: token.ID, Value: result, Started: a.started.time.UTC(), Finished: now()})
	r.note(entry(NodeCompleted, map[string]any{"result_repr": fmt.Sprintf("%.*s", maxResultText, fmt.Sprintf("%+v", result)), "emissions": a.emissions}), result)
	if a.stopped {
		r.note(entry(RuntimeStopped, map[string]any{"reason": "stop_requested"}), nil)
	}
	return a.stopped, nil
}

func (r *run) enqueue(token *Token, audit map[string]any) {
	token.ID, token.Created = uuid.NewString(), now()
	r.queue = append(r.queue, token)
	metadata := map[string]any{"payload_repr": fmt.Sprintf("%+v", token.Payload)}
	maps.Copy(metadata, audit)
	r.note(Entry{Type: TokenEnqueued, TokenID: token.ID, Source: token.Origin, Target: token.target, Metadata: metadata}, token.Payload)
}

func (r *run) note(entry Entry, value any) {
	entry.Time = now()
	r.Ledger = append(r.Ledger, entry)
	r.unsent = append(r.unsent, Event{Entry: entry, Value: value})
}

func (r *run) flush() {
	for _, e := range r.unsent {
		r.stream(e)
	}
	r.unsent = nil
}
