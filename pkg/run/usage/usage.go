// Package usage owns tokens, their sums, and what they cost. Sums hold tokens
// by model and are priced when read, so that new prices apply at once.
package usage

import (
	"cmp"
	"slices"
)

// Tokens has the cache counts within Input, and Reasoning within Output.
type Tokens struct {
	Input      int64 `json:"input_tokens,omitzero"`
	Output     int64 `json:"output_tokens,omitzero"`
	CacheRead  int64 `json:"cache_read_tokens,omitzero"`
	CacheWrite int64 `json:"cache_write_tokens,omitzero"`
	Reasoning  int64 `json:"reasoning_tokens,omitzero"`
}

// Whole mends counts in which a part is larger than its whole, and so was left out of it.
func (t Tokens) Whole() Tokens {
	if cached := t.CacheRead + t.CacheWrite; cached > t.Input {
		t.Input += cached
	}
	if t.Reasoning > t.Output {
		t.Output += t.Reasoning
	}
	return t
}

func (t Tokens) plus(u Tokens) Tokens {
	return Tokens{t.Input + u.Input, t.Output + u.Output, t.CacheRead + u.CacheRead, t.CacheWrite + u.CacheWrite, t.Reasoning + u.Reasoning}
}

// Line is the sum of some calls to one model. Either all came with a cost, or none.
type Line struct {
	Model string `json:"model,omitempty"`
	Calls int64  `json:"calls"`
	Tokens
	HasCost bool `json:"has_cost,omitzero"`
	// NanoUSD is whole so that a sum is the same in any order.
	NanoUSD int64 `json:"nano_usd,omitzero"`
}

// Tally is a sum of calls, in order of model.
type Tally []Line

// maxLines bounds a tally. Calls to further models are summed as if they named none.
const maxLines = 1000

// Add adds lines to the tally.
func (t *Tally) Add(lines ...Line) {
	for _, line := range lines {
		place, found := slices.BinarySearchFunc(*t, line, compareLines)
		if !found && len(*t) >= maxLines {
			line.Model = ""
			place, found = slices.BinarySearchFunc(*t, line, compareLines)
		}
		if !found {
			*t = slices.Insert(*t, place, line)
			continue
		}
		sum := &(*t)[place]
		sum.Calls, sum.Tokens, sum.NanoUSD = sum.Calls+line.Calls, sum.plus(line.Tokens), sum.NanoUSD+line.NanoUSD
	}
}

func compareLines(a, b Line) int {
	switch {
	case a.Model != b.Model || a.HasCost == b.HasCost:
		return cmp.Compare(a.Model, b.Model)
	case a.HasCost:
		return 1
	}
	return -1
}
