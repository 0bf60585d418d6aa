package digest_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

func TestActivityOfSpansGoesToTheirAgent(t *testing.T) {
	at, line := time.Unix(7200, 0), &usage.Line{Model: "m", Calls: 1, Tokens: usage.Tokens{Input: 5}}
	d := digest.Of(read([]facts.Event{
		{Span: true, Time: at, ID: "agent", Type: aep.TaskCompleted, Kind: facts.KindAgent, Agent: "planner", Usage: line, HasDuration: true},
		{Span: true, Time: at, ID: "call", Cause: "agent", Type: aep.ToolResult, Kind: facts.KindModel, Model: "m", Usage: line, HasDuration: true},
		{Span: true, Time: at, ID: "bad time", Cause: "agent", Type: aep.ToolResult, Kind: facts.KindTool, Tool: "untimed"},
		{Span: true, Time: at, ID: "guard", Cause: "agent", Type: aep.PolicyBlocked, Blocked: true, Subject: "pii check", Source: "svc"},
	}))
	assert.Equal(t, *line, d.Rollup[rollup.Cell{Series: digest.Tokens, Hour: rollup.HourOf(at), Labels: rollup.Labels{"planner", "m"}}].Usage("m", ""), "the agent only repeats its call")
	assert.EqualValues(t, 1, d.Rollup[rollup.Cell{Series: digest.Operations, Hour: rollup.HourOf(at), Labels: rollup.Labels{"tool.called→tool.result", "planner", "", "m"}}][rollup.Count])
	assert.EqualValues(t, 1, d.Rollup[rollup.Cell{Series: digest.Operations, Hour: rollup.HourOf(at), Labels: rollup.Labels{}}][digest.Untimed])
	assert.EqualValues(t, 1, d.Rollup[rollup.Cell{Series: digest.Blocks, Hour: rollup.HourOf(at), Labels: rollup.Labels{"pii check", digest.Unspecified, "svc"}}][rollup.Count])
}

func TestHighlightsStayBoundedAcrossSlices(t *testing.T) {
	const perSlice = digest.KeptBlocks
	var h digest.Highlights
	for slice := range 2 {
		var events []facts.Event
		for i := slice * perSlice; i < (slice+1)*perSlice; i++ {
			at := time.UnixMilli(int64(i))
			events = append(events, facts.Event{ID: fmt.Sprint(i), Time: at, Type: aep.PolicyBlocked, Blocked: true}, facts.Event{
				ID: fmt.Sprint("call", i), Time: at, Type: aep.ToolResult, Kind: facts.KindTool, Span: true, HasDuration: true, Duration: time.Duration(i%perSlice) * time.Microsecond,
			})
		}
		h = h.Merge(digest.HighlightsOf(read(events))[0])
	}
	require.Len(t, h.Blocks, digest.KeptBlocks)
	require.Len(t, h.Slowest, digest.KeptSlowest)
	assert.Equal(t, []string{"1999", "call1999", "call999", "call990"}, []string{h.Blocks[0].ID, h.Slowest[0].ID, h.Slowest[1].ID, h.Slowest[19].ID})
}
