package mcpserver

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func (t tools) listTestCases(ctx context.Context, in chosenRunsInput, p *page) error {
	filter := aep.ListFilter{Runs: in.Filter}
	if err := in.parse(&filter.Since, &filter.Until); err != nil {
		return err
	}
	// The names of a case's members alone take over 100 bytes, so no page has room for more.
	const mostInPage = pageBytes / 100
	download, err := t.client.RegressionSet(ctx, filter, max(in.Skip, 0)+mostInPage+1)
	if err != nil {
		return err
	}
	defer download.Close()
	cases := func(yield func(aep.TestCase, error) bool) {
		for decoder := jsontext.NewDecoder(download); ; {
			var one aep.TestCase
			if err := json.UnmarshalDecode(decoder, &one); errors.Is(err, io.EOF) || !yield(one, err) {
				return
			}
		}
	}
	return fill(p, in.Skip, cases, func(c aep.TestCase) any {
		c.Truncated = c.Truncated || len(c.ToolCalls) > mostInLine
		c.ToolCalls = slices.Clone(c.ToolCalls[:min(len(c.ToolCalls), mostInLine)])
		shorten(spokenBytes, &c.Input, &c.Output)
		for i := range c.ToolCalls {
			use := &c.ToolCalls[i]
			shorten(toolBytes/2, &use.Name, &use.Arguments, &use.Result, &use.Error)
		}
		return struct {
			aep.TestCase
			// It hides the messages behind their number.
			History int `json:"history"`
		}{c, len(c.History)}
	})
}
