package usage_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

func million(model string) usage.Line {
	return usage.Line{Model: model, Calls: 1, Tokens: usage.Tokens{Input: 1e6}}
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
		"us.anthropic.claude-sonnet-4-5-20250929-v1:0": 3, "claude-haiku-4-5@20251001": 1,
	} {
		assert.Equal(t, &usd, cost(model), model)
	}
	for _, model := range []string{"", "gpt-5-pro", "gpt-4o-audio-preview", "claude-opus-4-55"} {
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

func TestAFileReplacesTheTable(t *testing.T) {
	for _, text := range []string{
		"date: 2026-01-02\nmodels:\n  mine: {input: 2, output: 0}\n",
		"\uFEFFdate: 2026-01-02\r\nmodels:\r\n  Mine:\r\n    input: 2.0\r\n    output: 0\r\n",
		`{"date": "2026-01-02", "models": {"mine": {"input": 2, "output": 0}}}`,
	} {
		prices, err := load(t, text)
		require.NoError(t, err)
		cached := million("mine")
		cached.CacheRead = 500
		report := prices.Report(usage.Tally{million("gpt-4o"), cached})
		assert.Equal(t, []any{"2026-01-02", new(2.0), int64(1)}, []any{report.PricesDate, report.USD, report.Unpriced})
	}
}

func TestABadFileIsRefusedWithItsCause(t *testing.T) {
	const head = "date: 2026-01-02\nmodels:\n  m: "
	for text, cause := range map[string]string{
		"":                                "date must",
		"date: 01/02/2026":                "01/02/2026",
		"date: 2026-01-02":                "at least one model",
		head + "{input: 1}":               `"m" needs input and output`,
		head + "{input: -1, output: 1}":   "from 0",
		head + "{input: .nan, output: 1}": "from 0",
		head + "{input: $1, output: 1}":   "[3:",
		head + "{input: 1,5, output: 1}":  "written like 2.5",
		head + "{input: 1, outptu: 1}":    "outptu",
		head + "{input: 1, output: 1}\n  M: {input: 2, output: 2}": "twice",
	} {
		_, err := load(t, text)
		require.ErrorContains(t, err, "PRICES_FILE", text)
		assert.ErrorContains(t, err, cause, text)
	}
}
