package main

import (
	"math"

	"github.com/aep-pipeline/aep-pipeline/test/frameworks"
)

// model is one that the model server offers. Its list prices are in US dollars for a million tokens,
// and are written here so that the truth does not depend on the server's table.
type model struct {
	// release is the name that the provider answers with.
	release                              string
	input, output, cacheRead, cacheWrite float64
	// reasons is whether the provider counts reasoning tokens apart.
	reasons bool
}

var models = map[string]model{
	"gpt-5-mini":        {release: "gpt-5-mini-2025-08-07", input: 0.25, output: 2, cacheRead: 0.025, reasons: true},
	"gemini-2.5-flash":  {release: "gemini-2.5-flash", input: 0.3, output: 2.5, cacheRead: 0.03, reasons: true},
	"claude-sonnet-4-6": {release: "claude-sonnet-4-6", input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75},
}

// bill makes up the usage of a run's nth call. Each count differs from every other in the run, so
// one that is dropped, doubled or taken for another shows in the sums.
func (m model) bill(n int64) frameworks.Usage {
	u := frameworks.Usage{InputTokens: 2003 + 310*n, CacheReadTokens: 1024 + 128*n, OutputTokens: 157 + 14*n}
	if m.reasons {
		u.ReasoningTokens = 61 + 6*n
	}
	if m.cacheWrite > 0 {
		u.CacheWriteTokens = 419 + 22*n
	}
	u.CostUSD = roundCost((float64(uncached(u))*m.input + float64(u.CacheReadTokens)*m.cacheRead +
		float64(u.CacheWriteTokens)*m.cacheWrite + float64(u.OutputTokens)*m.output) / 1e6)
	return u
}

func uncached(u frameworks.Usage) int64 {
	return u.InputTokens - u.CacheReadTokens - u.CacheWriteTokens
}

func addUsage(a, b frameworks.Usage) frameworks.Usage {
	return frameworks.Usage{
		InputTokens:      a.InputTokens + b.InputTokens,
		OutputTokens:     a.OutputTokens + b.OutputTokens,
		CacheReadTokens:  a.CacheReadTokens + b.CacheReadTokens,
		CacheWriteTokens: a.CacheWriteTokens + b.CacheWriteTokens,
		ReasoningTokens:  a.ReasoningTokens + b.ReasoningTokens,
		CostUSD:          roundCost(a.CostUSD + b.CostUSD),
	}
}

// roundCost drops floating point's noise. No price above has a token cost less than a billionth of a dollar.
func roundCost(usd float64) float64 { return math.Round(usd*1e9) / 1e9 }
