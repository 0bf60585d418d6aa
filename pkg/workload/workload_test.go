package workload_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/workload"
)

var (
	ingestSpec = workload.NodeSpec{
		Name: "ingest", Role: "parser", Namespace: "acme", ModelName: "gpt-4o", ModelVersion: "2024-05-13",
		Signature:   "ingest(message: dict, *, runtime, context) -> str",
		InputSchema: `{"message": "<class 'dict'>"}`, OutputSchema: "<class 'str'>",
	}
	summarizeSpec = workload.NodeSpec{Name: "summarize", Role: "responder", Namespace: "acme", Signature: "summarize(message, *, runtime, context)"}
	options       = workload.Options{DeploymentID: "test"}
)

func echo(_ context.Context, payload any, _ *workload.Activation) (any, error) { return payload, nil }

func doing(do func(*workload.Activation) error) workload.Func {
	return func(_ context.Context, _ any, a *workload.Activation) (any, error) { return nil, do(a) }
}

// pair is ingest → summarize.
func pair(t *testing.T, ingest, summarize workload.Func) *workload.Workload {
	w := workload.New(workload.Class{Name: "Report Agent", Version: "0.2.0"})
	require.NoError(t, errors.Join(w.AddNode(summarizeSpec, summarize), w.AddNode(ingestSpec, ingest), w.AddEdge("ingest", "summarize")))
	return w
}

func kinds(ledger []workload.Entry) (list []string) {
	for _, entry := range ledger {
		list = append(list, entry.Type)
	}
	return list
}

func TestIDsMatchCodon(t *testing.T) {
	require.Equal(t, "0835a94fd56f436e2a643e239769b9dd6904f6d7e3eaef55ffeb93cf2496934a", ingestSpec.ID())
	require.Equal(t, "422756520321a9781e7966deae6d4dc81917f42610fa94a33499fc45bd044aa8", summarizeSpec.ID())
	odd := summarizeSpec
	odd.Name, odd.Role = "résumé<😀>", "r&d"
	require.Equal(t, "7d984c33f9efe1b62c350f200a0bb5872e7ed5c0b27c264f8d4218d3be54ab1b", odd.ID())

	empty := workload.New(workload.Class{Name: "Report Agent", Version: "0.2.0"})
	require.Equal(t, "report-agent:0.2.0", empty.ID())
	require.Equal(t, "f7fc9ceb31ed6733015e7afd3aa2576455709a9de1964ee7eb042f133d87ad72", empty.LogicID())
	w := pair(t, echo, echo)
	require.NoError(t, w.AddEdge("ingest", "summarize"))
	require.Equal(t, "17250fda8c5d74289f20f3b1e16870978bc38c9f2bb5b3fac81977d0540cbe24", w.LogicID())
}

func TestLedgerAndStreamOfARun(t *testing.T) {
	w := pair(t, doing(func(a *workload.Activation) error {
		a.State["seen"] = true
		a.Record("x", nil)
		a.Emit("summarize", "text", map[string]any{"why": "next"})
		return nil
	}), func(_ context.Context, payload any, a *workload.Activation) (any, error) {
		return []any{payload, a.State["seen"], a.Token.Lineage()}, nil
	})

	var streamed []workload.Entry
	var report *workload.Report
	for event, err := range w.Stream(t.Context(), "input", options) {
		require.NoError(t, err)
		streamed, report = append(streamed, event.Entry), event.Report
	}
	require.Equal(t, []string{"token_enqueued", "token_dequeued", "x", "token_enqueued", "node_completed", "token_dequeued", "node_completed"}, kinds(report.Ledger))
	require.Equal(t, []string{
		"token_enqueued", "token_dequeued", "node_started", "x", "token_enqueued", "node_completed",
		"token_dequeued", "node_started", "node_completed", "workflow_finished",
	}, kinds(streamed))
	require.Equal(t, map[string]any{"payload_repr": "text", "why": "next"}, report.Ledger[3].Metadata)
	require.Equal(t, []any{"text", true, []string{"ingest"}}, report.Results["summarize"][0].Value)
}

func TestFailedRunKeepsItsLedger(t *testing.T) {
	boom := errors.New("boom")
	for want, fail := range map[string]func(*workload.Activation) error{
		"boom":         func(*workload.Activation) error { return boom },
		"panic: ouch":  func(*workload.Activation) error { panic("ouch") },
		"no edge perm": func(a *workload.Activation) error { a.Emit("ingest", nil, nil); return nil },
	} {
		report, err := pair(t, doing(fail), echo).Run(t.Context(), nil, options)
		var failure *workload.NodeError
		require.ErrorAs(t, err, &failure)
		require.Equal(t, "ingest", failure.Node)
		require.ErrorContains(t, err, want)
		require.Equal(t, want == "boom", errors.Is(err, boom))
		require.Equal(t, []string{"token_enqueued", "token_dequeued", "node_failed"}, kinds(report.Ledger))
	}
}

// loop has one node, which emits to itself until it has run the given number of times.
func loop(t *testing.T, times int) (w *workload.Workload, ran *int) {
	w, ran = workload.New(workload.Class{Name: "loop"}), new(int)
	require.NoError(t, errors.Join(w.AddNode(workload.NodeSpec{Name: "n"}, doing(func(a *workload.Activation) error {
		*ran++
		if *ran < times {
			a.Emit("n", nil, nil)
		}
		return nil
	})), w.AddEdge("n", "n")))
	return w, ran
}

func TestExactlyMaxStepsMayRun(t *testing.T) {
	w, _ := loop(t, 1000)
	_, err := w.Run(t.Context(), nil, options)
	require.NoError(t, err)

	w, ran := loop(t, 1001)
	report, err := w.Run(t.Context(), nil, options)
	require.ErrorIs(t, err, workload.ErrStepLimit)
	require.Equal(t, 1000, *ran)
	require.Equal(t, workload.TokenDequeued, report.Ledger[len(report.Ledger)-1].Type)
}

func TestStopDropsQueuedTokens(t *testing.T) {
	report, err := pair(t, doing(func(a *workload.Activation) error {
		a.Emit("summarize", nil, nil)
		a.Stop()
		return nil
	}), echo).Run(t.Context(), nil, options)
	require.NoError(t, err)
	require.Empty(t, report.Results["summarize"])
	require.Equal(t, workload.RuntimeStopped, report.Ledger[len(report.Ledger)-1].Type)
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	report, err := pair(t, doing(func(a *workload.Activation) error {
		a.Emit("summarize", nil, nil)
		cancel()
		return nil
	}), echo).Run(ctx, nil, options)
	require.ErrorIs(t, err, context.Canceled)
	require.Len(t, report.Results, 1)

	w, ran := loop(t, 100)
	for event := range w.Stream(t.Context(), nil, options) {
		if event.Type == workload.NodeCompleted {
			break
		}
	}
	require.Equal(t, 1, *ran)
}

func TestMistakesAreNamed(t *testing.T) {
	w := pair(t, echo, echo)
	require.ErrorIs(t, w.AddNode(ingestSpec, echo), workload.ErrDuplicateNode)
	require.ErrorIs(t, w.AddEdge("ingest", "nowhere"), workload.ErrUnknownNode)
	_, err := w.Run(t.Context(), nil, workload.Options{})
	require.ErrorContains(t, err, "DeploymentID")
	_, err = w.Run(t.Context(), nil, workload.Options{DeploymentID: "d", EntryNodes: []string{"nowhere"}})
	require.ErrorIs(t, err, workload.ErrUnknownNode)
	_, err = workload.New(workload.Class{}).Run(t.Context(), nil, options)
	require.ErrorContains(t, err, "no nodes")
}
