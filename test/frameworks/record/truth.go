package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/test/frameworks"
)

// deriveTruth says what happened, and fails if that is not what the script called for.
func deriveTruth(s scenario, ledger []entry, r report) (frameworks.Truth, error) {
	truth := frameworks.Truth{
		Settings: s.settings, Input: question, User: user, Conversation: cmp.Or(r.conversation, conversation),
		Environment: environment, Release: release,
	}
	if r.outcome != s.outcome || !strings.Contains(r.text, s.cause) {
		return truth, fmt.Errorf("the run should have %s with %q, but it %s with %q", s.outcome, s.cause, r.outcome, r.text)
	}
	if len(ledger) == 0 || len(ledger) < len(s.turns) && !s.endless {
		return truth, fmt.Errorf("the model was asked %d times, not %d", len(ledger), len(s.turns))
	}
	addModelCalls(&truth, s, ledger)
	if err := addToolCalls(&truth, ledger, r.tools); err != nil {
		return truth, err
	}

	if s.refusal {
		truth.Blocks++
	}
	switch r.outcome {
	case answered:
		truth.Status, truth.Output = "completed", ledger[len(ledger)-1].text
		if strings.TrimSpace(r.text) != truth.Output {
			return truth, fmt.Errorf("the app got the answer %q, not %q", r.text, truth.Output)
		}
	case crashed:
		truth.Status, truth.Cause = "failed", s.cause
		if s.endless {
			// The framework raised this one itself, so no call has counted it.
			truth.Failures++
		}
	case blocked:
		truth.Status, truth.Cause, truth.Blocks = "failed", r.text, 1
	case interrupted:
		truth.Status = "waiting"
	}
	return truth, nil
}

func addModelCalls(truth *frameworks.Truth, s scenario, ledger []entry) {
	for _, e := range ledger {
		modelCall := frameworks.ModelCall{Model: e.model, Usage: e.usage}
		switch {
		case e.status != 0:
			modelCall.Error = e.text
			truth.Failures++
		case e.call != nil:
			modelCall.Tool = e.call.name
		default:
			modelCall.Text = e.text
		}
		if !s.lone {
			modelCall.Agent = e.agent
			if !slices.Contains(truth.Agents, e.agent) {
				truth.Agents = append(truth.Agents, e.agent)
			}
		}
		truth.ModelCalls = append(truth.ModelCalls, modelCall)
		truth.Usage = addUsage(truth.Usage, e.usage)
	}
}

// addToolCalls matches the calls that the model asked for with the runs that the tools reported.
func addToolCalls(truth *frameworks.Truth, ledger []entry, runs []toolRun) error {
	for _, e := range ledger {
		if e.call == nil {
			continue
		}
		toolCall := frameworks.ToolCall{Agent: e.agent, Name: e.call.name, Arguments: e.call.arguments, HandsTo: e.call.handsTo}
		switch {
		case e.call.handsTo != "":
			truth.Handoffs = append(truth.Handoffs, frameworks.Handoff{From: e.agent, To: e.call.handsTo, Returns: e.call.returns})
			toolCall.Result = e.call.result
		case e.call.builtIn:
		case len(runs) > 0 && strings.HasSuffix(e.call.name, runs[0].Name) && maps.Equal(runs[0].Arguments, e.call.arguments):
			toolCall.Name, toolCall.Result, toolCall.Error = runs[0].Name, runs[0].Result, runs[0].Error
			runs = runs[1:]
		default:
			// A limit, an interrupt or a refusal came before the tool.
			continue
		}
		if toolCall.Error != "" {
			truth.Failures++
		}
		truth.ToolCalls = append(truth.ToolCalls, toolCall)
	}
	if len(runs) > 0 {
		return fmt.Errorf("tools ran that the model did not ask for: %v", runs)
	}
	return nil
}
