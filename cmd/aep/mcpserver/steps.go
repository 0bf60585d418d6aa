package mcpserver

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

type stepsInput struct {
	TraceID string `json:"trace_id"`
	Kind    string `json:"kind,omitempty" jsonschema:"only steps of this kind, such as agent, model, tool, task or handoff"`
	Status  string `json:"status,omitempty" jsonschema:"only steps that are open, completed, failed, blocked or waiting"`
	Skip    int    `json:"skip,omitempty" jsonschema:"how many to leave out, to go on from an earlier reply"`
}

func (t tools) listSteps(ctx context.Context, in stepsInput, p *page) error {
	run, err := t.client.Run(ctx, in.TraceID)
	if err != nil {
		return err
	}
	if run.Truncated {
		p.notef("Only the first 100,000 events of the run were read.")
	}
	agents := map[string]aep.RunAgent{}
	for _, agent := range run.Agents {
		agents[agent.ID] = agent
	}
	steps := slices.DeleteFunc(run.Steps, func(step aep.RunStep) bool {
		return step.Repeat || cmp.Or(in.Kind, step.Kind) != step.Kind || cmp.Or(in.Status, step.Status) != step.Status
	})
	slices.SortStableFunc(steps, func(a, b aep.RunStep) int { return started(a).Compare(started(b)) })
	return fill(p, in.Skip, each(steps), func(step aep.RunStep) any {
		// A span may have a log record for each message of a long conversation.
		const mostOthers = 5
		agent := agents[step.Agent]
		step.Agent, step.Others = agent.Name, step.Others[max(0, len(step.Others)-mostOthers):]
		return struct {
			aep.RunStep
			SessionID string `json:"session_id"`
		}{step, agent.SessionID}
	})
}

func started(step aep.RunStep) time.Time {
	at, _ := aep.ParseTime(step.StartedAt) // the server wrote it
	return at
}
