package usage_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

func call(model, date string, tokens usage.Tokens) usage.Line {
	at, _ := time.Parse(time.DateOnly, date)
	return usage.Call(model, usage.Reported{Tokens: tokens}, at)
}

// million is a million tokens of short prompts.
func million(model string) usage.Line {
	line := call(model, "2027-01-02", usage.Tokens{Input: 1e6})
	line.Band = 0
	return line
}

func load(t *testing.T, text string) (*usage.Prices, error) {
	path := filepath.Join(t.TempDir(), "prices")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return usage.LoadPrices(path)
}

func TestModelsAreFoundUnderTheirOtherNames(t *testing.T) {
	cost := func(model string) *float64 { return usage.BuiltInPrices().Report(usage.Tally{million(model)}).USD }
	for model, usd := range map[string]float64{
		"GPT-4o": 2.5, "gpt-4o-2024-08-06": 2.5, "gpt-4o-2024-05-13": 5, "openai/gpt-4o-2024-05-13": 5, "anthropic/claude-opus-4.5": 5,
		"us.anthropic.claude-sonnet-4-5-20250929-v1:0": 3.3, "claude-haiku-4-5@20251001": 1,
		"global.anthropic.claude-sonnet-4-5-20250929-v1:0": 3, "us-gov.anthropic.claude-sonnet-4-5-20250929-v1:0": 3.3,
		"claude-sonnet-4-6[1m]": 3, "claude-opus-4-6@default": 5, "vertex_ai/claude-3-5-sonnet-v2@20241022": 3,
		"anthropic.claude-3-haiku-20240307-v1:0:200k": 0.25, "anthropic-claude-opus-4.6": 5,
		"arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.claude-opus-4-6-v1[1m]": 5.5,
		"bedrock/converse/arn:aws:bedrock:us-east-1::foundation-model/amazon.nova-pro-v1:0":            0.8,
		"openai:gpt-4o": 2.5, "openrouter/openai/gpt-4o": 2.5, "google-gla:gemini-2.5-flash": 0.3, "models/gemini-2.0-flash-001": 0.1,
		"gemini-2.5-flash-lite-preview-06-17": 0.1, "xai/grok-4": 3, "mistral-large-2512": 0.5, "deepseek-chat": 0.14,
		"llama-3.3-70b-versatile": 0.59, "groq:openai/gpt-oss-120b": 0.33, "zai.glm-4.7": 0.6, "gpt-5-pro": 15,
		"text-embedding-3-small": 0.02, "amazon.titan-embed-text-v2:0": 0.02, "voyage-3.5": 0.06,
	} {
		assert.Equal(t, &usd, cost(model), model)
	}
	for _, model := range []string{
		"", "gpt-5-max", "gpt-4o-audio-preview", "claude-opus-4-55", "claude-opus-4-9", "my-gpt-4o", "gpt-4o:free", "mistral-large-2999",
		"ft:gpt-4o-2024-08-06", "deepseek-chat-v9", "deepseek.v3.2", "amazon.titan-embed-text-v3:0", "ollama/deepseek-r1", "openai/gpt-oss-120b",
		"arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/a1b2c3",
	} {
		assert.Nil(t, cost(model), model)
	}
}

func TestATotalSaysWhatItLacks(t *testing.T) {
	own := million("gpt-4o")
	own.HasCost, own.NanoUSD = true, 1e8
	var tally usage.Tally
	tally.Add(million("unknown"), own, million("gpt-4o"), million("unknown"))
	report := usage.BuiltInPrices().Report(tally)
	assert.Equal(t, usage.Total{Calls: 4, Input: 4e6, All: 4e6, USD: new(2.6), Unpriced: 2}, report.Total)
	require.Len(t, report.Models, 2)
	assert.Nil(t, report.Models[1].USD)
}

func TestATallyIsBoundedAndLosesNoTokens(t *testing.T) {
	var tally usage.Tally
	for i := range 5000 {
		tally.Add(million(fmt.Sprint(i)))
	}
	assert.Len(t, tally, 1001)
	assert.EqualValues(t, 5000e6, usage.BuiltInPrices().Report(tally).All)
}

func TestAFileAddsToTheTable(t *testing.T) {
	for _, text := range []string{
		"date: 2026-01-02\nmodels:\n  mine: {input: 2, output: 0}\n",
		"\uFEFFdate: 2026-01-02\r\nmodels:\r\n  Mine:\r\n    input: 2.0\r\n    output: 0\r\n",
		`{"date": "2026-01-02", "models": {"mine": {"input": 2, "output": 0}}}`,
		"date: 2026-01-02\nmodels:\n  other: &usual {input: 2, output: 0}\n  mine: *usual\n",
		"date: 2026-01-02\nmodels:\n  other: &usual {input: 2, output: 0}\n  mine:\n    <<: *usual\n    cache_write: 9\n",
	} {
		prices, err := load(t, text)
		require.NoError(t, err, text)
		cached := million("mine")
		cached.CacheRead = 500
		report := prices.Report(usage.Tally{million("gpt-4o"), cached})
		assert.Equal(t, []any{"2026-01-02", new(4.5), int64(0)}, []any{report.PricesDate, report.USD, report.Unpriced})
	}
}

func TestAFileCanReplaceTheTable(t *testing.T) {
	prices, err := load(t, "date: 2026-01-02\nbuilt_in: false\nmodels:\n  mine: {input: 2, output: 0}\n")
	require.NoError(t, err)
	report := prices.Report(usage.Tally{million("gpt-4o"), million("mine")})
	assert.Equal(t, []any{"2026-01-02", new(2.0), int64(1)}, []any{report.PricesDate, report.USD, report.Unpriced})
}

const ownPrices = `
models:
  claude-sonnet-4.5: {input: 1, output: 0}
  deepseek-r1: {input: 0, output: 0}
  gpt-4o: {from: 2026-06-01, input: 2, output: 0}
  mine:
    - {from: 2026-01-01, input: 10, output: 0}
    - {from: 2026-06-01, input: 20, output: 0, per_call: 0.5, tiers: [{above: 100000, input: 30, output: 0}, {above: 200000, input: 40, output: 0}]}
`

func TestAFileOutranksTheTableFromItsDates(t *testing.T) {
	prices, err := load(t, ownPrices)
	require.NoError(t, err)
	for _, c := range []struct {
		model, date string
		input       int64
		usd         *float64
	}{
		{"us.anthropic.claude-sonnet-4-5-20250929-v1:0", "2026-01-01", 1e6, new(1.0)},
		{"ollama/deepseek-r1", "2026-01-01", 1e6, new(0.0)},
		{"gpt-4o", "2026-05-31", 1e6, new(2.5)},
		{"gpt-4o", "2026-06-01", 1e6, new(2.0)},
		{"mine", "2025-12-31", 1e6, nil},
		{"mine", "2026-05-31", 1e6, new(10.0)},
		{"mine", "2026-06-01", 100_000, new(2.5)},
		{"mine", "2026-06-01", 150_000, new(5.0)},
		{"mine", "2026-06-01", 1e6, new(40.5)},
	} {
		assert.Equal(t, c.usd, prices.Report(usage.Tally{call(c.model, c.date, usage.Tokens{Input: c.input})}).USD, c)
	}
	undated := prices.Report(usage.Tally{{Model: "mine", Calls: 1, Tokens: usage.Tokens{Input: 1e6}}})
	assert.Equal(t, new(20.5), undated.USD, "a sum without a day has today's price")
	assert.Equal(t, usage.BuiltInPrices().Report(usage.Tally{{}}).PricesDate, undated.PricesDate)
}

func TestCoarseningShortensATallyAndChangesNoCost(t *testing.T) {
	prices, err := load(t, ownPrices)
	require.NoError(t, err)
	random, models := rand.New(rand.NewPCG(1, 2)), []string{"mine", "gpt-4o", "gpt-5.6-sol", "unknown"}
	var fine, coarse usage.Tally
	for range 3000 {
		at := time.Date(2025, 12, random.IntN(400), 0, 0, 0, 0, time.UTC)
		line := usage.Call(models[random.IntN(len(models))], usage.Reported{Tokens: usage.Tokens{Input: random.Int64N(600_000)}}, at)
		if random.IntN(10) == 0 {
			line = line.WithCost(0.25)
		}
		fine.Add(line)
		coarse.Add(prices.Coarsen(line))
	}
	assert.Equal(t, prices.Report(fine), prices.Report(coarse))
	assert.Less(t, len(coarse), 20)
}

func TestManyDaysCrowdOutNoModel(t *testing.T) {
	var tally usage.Tally
	for day := range 10_000 {
		tally.Add(usage.Call("a", usage.Reported{}, time.Date(2000, 1, day, 0, 0, 0, 0, time.UTC)))
	}
	tally.Add(million("gpt-4o"))
	assert.Len(t, tally, 4002)
	report := usage.BuiltInPrices().Report(tally)
	assert.Equal(t, []any{int64(10_001), new(2.5)}, []any{report.Calls, report.USD})
}

func TestABadFileIsRefusedWithItsCause(t *testing.T) {
	const head = "date: 2026-01-02\nmodels:\n  m: "
	for text, cause := range map[string]string{
		"": "at least one model",
		"built_in: false\nmodels: {m: {input: 1, output: 1}}": "date must",
		head:                             `"m" needs input and output`,
		head + "[]":                      `"m" needs input and output`,
		head + "[{input: 1, outptu: 1}]": "outptu",
		head + "{from: June, input: 1, output: 1}":                                                                          "June",
		head + "[{input: 1, output: 1}, {input: 2, output: 2}]":                                                             "needs a from",
		head + "{input: 1, output: 1, per_call: -1}":                                                                        "per_call",
		head + "{input: 1, output: 1, tiers: [{above: 150000, input: 2, output: 2}]}":                                       "128000 200000",
		head + "{input: 1, output: 1, tiers: [{above: 200000, input: 2}]}":                                                  "needs input and output",
		head + "{input: 1, output: 1, tiers: [{above: 200000, input: 2, output: 2}, {above: 100000, input: 2, output: 2}]}": "the one before",
		"date: 01/02/2026":                                         "01/02/2026",
		"date: 2026-01-02":                                         "at least one model",
		head + "{input: 1}":                                        `"m" needs input and output`,
		head + "{input: -1, output: 1}":                            "from 0",
		head + "{input: .nan, output: 1}":                          "from 0",
		head + "{input: $1, output: 1}":                            "[3:",
		head + "{input: 1,5, output: 1}":                           "written like 2.5",
		head + "{input: 1, outptu: 1}":                             "outptu",
		head + "{input: 1, output: 1}\n  M: {input: 2, output: 2}": "twice",
	} {
		_, err := load(t, text)
		require.ErrorContains(t, err, "PRICES_FILE", text)
		assert.ErrorContains(t, err, cause, text)
	}
}
