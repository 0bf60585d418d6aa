package mcpserver

import (
	"context"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

type compareInput struct {
	TraceID string   `json:"trace_id"`
	With    string   `json:"with,omitempty" jsonschema:"the trace id of the other run; leave it out for the most similar one that went well"`
	Release string   `json:"release,omitempty" jsonschema:"look for that good run only in this release"`
	Scores  []string `json:"score,omitempty" jsonschema:"what makes a run good, such as toxicity<0.2; by default a higher score is better, and one under half the best is bad"`
	Skip    int      `json:"skip,omitempty" jsonschema:"how many to leave out, to go on from an earlier reply"`
}

func (t tools) compareRuns(ctx context.Context, in compareInput, p *page) (err error) {
	var diff aep.Diff
	if in.With != "" {
		diff, err = t.client.Diff(ctx, in.TraceID, in.With)
	} else {
		diff, err = t.client.DiffWithGood(ctx, in.TraceID, aep.Filter{Release: in.Release, Scores: in.Scores})
	}
	if err != nil {
		return err
	}
	p.add(struct {
		Summary string `json:"summary"`
		A       any    `json:"a"`
		B       any    `json:"b"`
	}{diff.Summary, briefRun(0, diff.A), briefRun(0, diff.B)})
	if diff.Truncated {
		p.notef("A run was too long to be compared whole.")
	}
	differing := func(yield func(int, error) bool) {
		for n, row := range diff.Rows {
			if !row.Same() && !yield(n, nil) {
				return
			}
		}
	}
	p.notef("Steps that are the same in both are left out.")
	return fill(p, in.Skip, differing, func(n int) any { return briefRow(n, diff.Rows[n]) })
}

func briefRow(n int, row aep.DiffRow) any {
	type change struct {
		Field string `json:"field"`
		A     string `json:"a"`
		B     string `json:"b"`
	}
	line := struct {
		Step    int           `json:"step"`
		Kind    string        `json:"kind,omitempty"`
		Name    string        `json:"name,omitempty"`
		Events  []string      `json:"event_ids,omitempty"`
		Changes []change      `json:"changes,omitempty"`
		OnlyA   *aep.DiffStep `json:"only_in_a,omitzero"`
		OnlyB   *aep.DiffStep `json:"only_in_b,omitzero"`
	}{Step: n}
	if row.A == nil || row.B == nil {
		line.OnlyA, line.OnlyB = row.A, row.B
		return line
	}
	line.Kind = row.A.Kind
	if row.A.ID != "" {
		line.Name, line.Events = row.A.Name, []string{row.A.ID, row.B.ID}
	}
	for _, c := range row.Changes {
		one := change{c.Field, c.Side("a"), c.Side("b")}
		shorten(2*toolBytes, &one.A, &one.B)
		line.Changes = append(line.Changes, one)
	}
	return line
}
