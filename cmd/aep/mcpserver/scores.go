package mcpserver

import (
	"context"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// commentBytes lets a page list some fifteen scores with long comments.
const commentBytes = 1000

type listScoresInput struct {
	// Name hides the filter's, as it does in the route.
	Name    string `json:"name,omitempty"     jsonschema:"only the scores of this name, such as thumbs"`
	TraceID string `json:"trace_id,omitempty" jsonschema:"only those of this run"`
	period
	aep.Filter
	Skip int `json:"skip,omitempty" jsonschema:"how many to leave out, to go on from an earlier reply"`
}

func (t tools) listScores(ctx context.Context, in listScoresInput, p *page) error {
	filter := aep.ScoreFilter{Name: in.Name, TraceID: in.TraceID, Runs: in.Filter}
	if err := in.parse(&filter.Since, &filter.Until); err != nil {
		return err
	}
	return fill(p, in.Skip, t.client.Scores(ctx, filter), func(s aep.Score) any {
		shorten(commentBytes, &s.Comment)
		return s
	})
}
