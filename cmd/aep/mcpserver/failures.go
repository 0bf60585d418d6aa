package mcpserver

import (
	"context"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

type listFailuresInput struct {
	BeganIn string           `json:"began_in,omitempty" jsonschema:"only the groups whose first failure ever was in this release"`
	Kind    aep.FailureKind  `json:"kind,omitempty"     jsonschema:"error (the default); loop, for a tool called again and again with the same arguments; or block, for what a policy stopped"`
	State   aep.FailureState `json:"state,omitempty"    jsonschema:"open (the default), returned (resolved, and then seen again), resolved, ignored or all"`
	Sort    aep.FailureSort  `json:"sort,omitempty"     jsonschema:"count (the default), users, last_seen or first_seen; the highest or latest come first"`
	period
	aep.Filter
	Skip int `json:"skip,omitempty" jsonschema:"how many to leave out, to go on from an earlier reply"`
}

// briefGroup hides the members that make a group long.
type briefGroup struct {
	aep.FailureGroup
	Trend    struct{} `json:"trend,omitzero"`
	Examples struct{} `json:"examples,omitzero"`
	Example  string   `json:"example_trace_id,omitempty"`
}

func (t tools) listFailures(ctx context.Context, in listFailuresInput, p *page) error {
	q := aep.FailureQuery{Filter: in.Filter, Kind: in.Kind, State: in.State, BeganIn: in.BeganIn, Sort: in.Sort, PageSize: 50}
	if err := in.parse(&q.Since, &q.Until); err != nil {
		return err
	}
	return fill(p, in.Skip, t.client.Failures(ctx, q), func(g aep.FailureGroup) any {
		brief := briefGroup{FailureGroup: g}
		if len(g.Examples) > 0 {
			brief.Example = g.Examples[0].TraceID
		}
		return brief
	})
}

type getFailureInput struct {
	ID string `json:"id" jsonschema:"the group's id, which list_runs also takes as failure"`
	period
}

func (t tools) getFailure(ctx context.Context, in getFailureInput, p *page) error {
	var q aep.FailureQuery
	if err := in.parse(&q.Since, &q.Until); err != nil {
		return err
	}
	group, err := t.client.Failure(ctx, in.ID, q)
	p.add(group)
	return err
}
