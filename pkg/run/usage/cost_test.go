package usage_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

func TestWhatACallCosts(t *testing.T) {
	const day = "2027-01-02"
	for name, c := range map[string]struct {
		model, date, object string
		tokens              int64
		usd                 float64
	}{
		"plain":               {"gpt-4o", day, `{"input_tokens":1000,"output_tokens":100}`, 1100, 0.0035},
		"cache within input":  {"gpt-4o", day, `{"input_tokens":10000,"output_tokens":100,"cache_read_tokens":8000}`, 10_100, 0.016},
		"thinking in a total": {"gemini-2.5-flash", day, `{"prompt_tokens":1000,"completion_tokens":200,"total_tokens":1700}`, 1700, 0.00205},
		"Claude Code": {"claude-haiku-4-5-20251001", day,
			`{"input_tokens":1000,"output_tokens":100,"cache_read_tokens":9000,"cache_write_tokens":2000}`, 12_100, 0.0049},
		"Anthropic's object": {"claude-sonnet-4-6", day,
			`{"input_tokens":50,"output_tokens":100,"cache_read_input_tokens":100000,"cache_creation_input_tokens":20000}`, 120_150, 0.10665},
		"OpenAI's object": {"gpt-5", day,
			`{"prompt_tokens":100000,"completion_tokens":100,"prompt_tokens_details":{"cached_tokens":99000}}`, 100_100, 0.014625},
		"a long prompt":        {"gpt-5.5", day, `{"input_tokens":300000,"output_tokens":1000}`, 301_000, 3.045},
		"at a threshold":       {"gpt-5.5", day, `{"input_tokens":272000}`, 272_000, 1.36},
		"past a threshold":     {"gpt-5.5", day, `{"input_tokens":272001}`, 272_001, 2.72001},
		"long with its cache":  {"claude-sonnet-4-5", day, `{"input_tokens":150000,"cache_read_input_tokens":100000}`, 250_000, 0.96},
		"a one-hour write":     {"claude-sonnet-4-6", day, `{"cache_write_tokens":3000,"cache_write_1h_tokens":1000}`, 3000, 0.0135},
		"a cheap cache read":   {"claude-sonnet-5-5", day, `{"cache_read_tokens":1000000}`, 1e6, 0.1},
		"an embedding":         {"voyage-3.5", day, `{"total_tokens":1000}`, 1000, 0.00006},
		"the day before a cut": {"o3", "2025-06-09", `{"input_tokens":1000}`, 1000, 0.01},
		"the day of a cut":     {"o3", "2025-06-10", `{"input_tokens":1000}`, 1000, 0.002},
	} {
		at, _ := time.Parse(time.DateOnly, c.date)
		report := usage.BuiltInPrices().Report(usage.Tally{usage.Call(c.model, usage.Read(gjson.Parse(c.object)), at)})
		assert.Equal(t, []any{c.tokens, &c.usd}, []any{report.All, report.USD}, name)
	}
}

func TestShortPromptsDoNotAddUpToALongOne(t *testing.T) {
	short := call("gpt-5.5", "2027-01-02", usage.Tokens{Input: 200_000})
	var tally usage.Tally
	tally.Add(short, call("gpt-5.5", "2027-01-02", usage.Tokens{Input: 300_000}), short)
	assert.Equal(t, new(5.0), usage.BuiltInPrices().Report(tally).USD)
}

func BenchmarkCall(b *testing.B) {
	object, at := gjson.Parse(`{"input_tokens":1000,"output_tokens":80,"cache_read_tokens":900}`), time.Now()
	for b.Loop() {
		usage.Call("gpt-4o", usage.Read(object), at)
	}
}

func BenchmarkReport(b *testing.B) {
	tally := usage.Tally{million("us.anthropic.claude-sonnet-4-5-20250929-v1:0")}
	for b.Loop() {
		usage.BuiltInPrices().Report(tally)
	}
}

func TestSubtractTakesBackWhatWasAdded(t *testing.T) {
	a, b := usage.Line{Model: "a", Calls: 1, Tokens: usage.Tokens{Input: 5, Reasoning: 1}}, usage.Line{Model: "b", Calls: 1, HasCost: true, NanoUSD: 7}
	var tally usage.Tally
	tally.Add(a, b, a)
	tally.Subtract(a, b)
	require.Equal(t, usage.Tally{a}, tally)
}
