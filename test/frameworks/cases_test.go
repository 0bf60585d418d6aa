package frameworks_test

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/explain"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
	"github.com/aep-pipeline/aep-pipeline/test/frameworks"
)

// written replays files of testdata, which are small made-up inputs.
func written(t *testing.T, names ...string) events {
	var requests []frameworks.Request
	for _, name := range names {
		request := frameworks.Request{Path: "/v1/traces", ContentType: "application/json"}
		if strings.HasSuffix(name, ".ndjson") {
			request.Path = "/events"
		} else {
			name += ".otlp.json"
		}
		var err error
		request.Body, err = os.ReadFile("testdata/" + name)
		require.NoError(t, err)
		requests = append(requests, request)
	}
	return replay(t, requests...)
}

func TestOutcomesOfWrittenCases(t *testing.T) {
	for names, want := range map[string]string{
		"lone-failed-call":          "failed, 1: quota used up",
		"crash-under-ok-root":       "failed, 1: the prompt is too long",
		"lead-gives-up.ndjson":      "failed, 1: timed out waiting for the helper",
		"interrupt":                 "waiting, 0: ",
		"error-type":                "failed, 1: no such shelf",
		"clock-skew":                "failed, 1: shelf database is down",
		"no-causes.ndjson":          "completed, 1: ",
		"sent-twice-1":              "running, 0: ",
		"sent-twice-1 sent-twice-2": "failed, 1: stream cut",
	} {
		s := written(t, strings.Fields(names)...).read().Summary()
		assert.Equal(t, want, fmt.Sprintf("%s, %d: %s", s.Status, s.Failures, s.Failure), names)
	}
}

func TestUsageOfWrittenCases(t *testing.T) {
	for name, want := range map[string]string{
		"one-call-two-spans":    "1000 in, 100 out, $0.003500",
		"claude-code":           "12000 in, 100 out, $0.004900",
		"cache-in-details":      "10000 in, 100 out, $0.016000",
		"thinking-in-total":     "1000 in, 700 out, $0.002050",
		"provider-usage.ndjson": "220050 in, 200 out, $0.121275",
		"long-context":          "300000 in, 1000 out, $3.045000",
		"sent-twice-2":          "1000 in, 100 out, $0.003500",
	} {
		u := written(t, name).reading().Usage
		assert.Equal(t, want, fmt.Sprintf("%d in, %d out, $%.6f", u.InputTokens, u.OutputTokens, u.CostUSD), name)
	}
}

func steps(r *run.Run) (list []string) {
	for _, i := range r.Downward {
		if e := r.Entries[i]; e.IsStep() {
			list = append(list, fmt.Sprintf("%s %s %d ms", e.Kind, e.Name, (e.To-e.From)/1000))
		}
	}
	return list
}

func TestStepsOfWrittenCases(t *testing.T) {
	for names, want := range map[string][]string{
		"no-causes.ndjson":          {"task outer 40000 ms", "task inner 1000 ms", "tool scrape 2000 ms", "tool scrape 30000 ms"},
		"one-call-two-spans":        {"agent clerk 1000 ms", "model gpt-4o 888 ms"},
		"sent-twice-1 sent-twice-2": {"model gpt-4o 5000 ms"},
		"claude-code":               {"agent claude-code 1000 ms", "model claude-haiku-4-5-20251001 890 ms", "tool Read 40 ms"},
	} {
		assert.Equal(t, want, steps(written(t, strings.Fields(names)...).read()), names)
	}
}

func TestASpanThatWaitsHidesNoWork(t *testing.T) {
	path := explain.Of(written(t, "waiting-span").read()).CriticalPath.Steps
	longest := slices.MaxFunc(path, func(a, b explain.PathStep) int { return cmp.Compare(a.OwnMS, b.OwnMS) })
	assert.Equal(t, []any{"gpt-4o", 4780.0}, []any{longest.Name, longest.OwnMS})
}

func TestMessagesOfWrittenCases(t *testing.T) {
	assert.Equal(t, messages.Messages{
		Input: []messages.Message{{Role: "user", Text: "Stock of bolts?"}},
		Output: []messages.Message{{
			Role: "assistant", Thinking: "Check the shelf.", ToolCalls: []messages.ToolCall{{ID: "t1", Name: "stock", Arguments: `{"item": "bolt"}`}},
		}},
	}, messages.Of(written(t, "keyed-blocks")[0].body))
	assert.Equal(t, []messages.Message{{Role: "assistant", Thinking: "Six boxes of seven.", Text: "42"}}, messages.Of(written(t, "thinking-part")[0].body).Output)
}
