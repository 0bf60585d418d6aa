package usage

import "strings"

// Tokens has the cache counts within Input, CacheWrite1h within CacheWrite, and Reasoning within Output.
type Tokens struct {
	Input      int64 `json:"input_tokens,omitzero"`
	Output     int64 `json:"output_tokens,omitzero"`
	CacheRead  int64 `json:"cache_read_tokens,omitzero"`
	CacheWrite int64 `json:"cache_write_tokens,omitzero"`
	// CacheWrite1h were written to be kept for an hour, which costs more than the usual five minutes.
	CacheWrite1h int64 `json:"cache_write_1h_tokens,omitzero"`
	Reasoning    int64 `json:"reasoning_tokens,omitzero"`
}

func (t Tokens) plus(u Tokens) Tokens {
	return Tokens{
		t.Input + u.Input, t.Output + u.Output, t.CacheRead + u.CacheRead,
		t.CacheWrite + u.CacheWrite, t.CacheWrite1h + u.CacheWrite1h, t.Reasoning + u.Reasoning,
	}
}

func (t Tokens) negated() Tokens {
	return Tokens{-t.Input, -t.Output, -t.CacheRead, -t.CacheWrite, -t.CacheWrite1h, -t.Reasoning}
}

// Reported is the tokens of one call as its sender counted them, with parts perhaps left out of their wholes.
type Reported struct {
	Tokens
	// Total is the sender's own total, or 0.
	Total int64
	// CacheApart is set for a format whose input leaves out the cache counts.
	CacheApart bool
	// ReasoningApart is set for a format whose output leaves out reasoning.
	ReasoningApart bool
}

// Whole returns the tokens with every part within its whole, and with whatever else the total shows.
func (r Reported) Whole(model string) Tokens {
	t := r.Tokens
	t.CacheWrite = max(t.CacheWrite, t.CacheWrite1h)
	cached := t.CacheRead + t.CacheWrite

	// A total that adds up exactly outranks what the format usually means.
	cacheApart, reasoningApart := r.CacheApart, r.ReasoningApart
	if r.Total > 0 {
		switch r.Total - t.Input - t.Output {
		case 0:
			cacheApart, reasoningApart = false, false
		case cached + t.Reasoning:
			cacheApart, reasoningApart = true, true
		case t.Reasoning:
			cacheApart, reasoningApart = false, true
		case cached:
			cacheApart, reasoningApart = true, false
		}
	}
	if cacheApart || cached > t.Input {
		t.Input += cached
	}
	if reasoningApart || t.Reasoning > t.Output {
		t.Output += t.Reasoning
	}
	return t.withUnnamed(r.Total-t.Input-t.Output, model)
}

// withUnnamed adds tokens that only the total shows, as what they most likely are.
func (t Tokens) withUnnamed(n int64, model string) Tokens {
	switch {
	case n <= 0:
	case t.Input == 0:
		t.Input = n
	case t.Output == 0:
		t.Output = n
	case countsCacheApart(model):
		t.Input, t.CacheRead = t.Input+n, t.CacheRead+n
	default:
		t.Output, t.Reasoning = t.Output+n, t.Reasoning+n
	}
	return t
}

// countsCacheApart is true of the models whose APIs count thinking as output, and leave the cache out of input.
func countsCacheApart(model string) bool {
	model = strings.ToLower(model)
	return strings.Contains(model, "claude") || strings.Contains(model, "amazon.nova")
}
