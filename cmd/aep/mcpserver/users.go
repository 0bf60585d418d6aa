package mcpserver

import (
	"context"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

type listUsersInput struct {
	period
	aep.Filter
	Sort aep.Sort `json:"sort,omitempty" jsonschema:"time (the default), runs, failures, errors, cost or tokens; the highest come first"`
	Skip int      `json:"skip,omitempty" jsonschema:"how many to leave out, to go on from an earlier reply"`
}

func (t tools) listUsers(ctx context.Context, in listUsersInput, p *page) error {
	filter := aep.ListFilter{Runs: in.Filter, Sort: in.Sort}
	if err := in.parse(&filter.Since, &filter.Until); err != nil {
		return err
	}
	return fill(p, in.Skip, t.client.Users(ctx, filter), whole)
}
