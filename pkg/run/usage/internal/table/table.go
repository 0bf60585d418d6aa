// Package table owns the form of a table of prices, which the built-in one and a user's file share.
package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Thresholds are the sizes of prompt, in tokens, past which some provider charges more.
// Stored sums are kept apart by these alone, so a tier can begin at no other.
var Thresholds = []int32{32_000, 100_000, 128_000, 200_000, 256_000, 272_000, 512_000}

// maxPrice is past any real one, so it catches a price in the wrong unit or currency.
const maxPrice = 100_000

// Table is what models cost.
type Table struct {
	// Date is when the prices were checked.
	Date   string             `json:"date"`
	Models map[string]History `json:"models"`
}

// History is the prices of one model, oldest first.
type History []Price

// Price is what a model costs from some day on.
type Price struct {
	// From is a UTC date, or "" for a price that holds from the beginning.
	From  string `json:"from,omitempty"`
	Rates `yaml:",inline"`
	// PerCall is in US dollars, on top of the tokens.
	PerCall float64 `json:"per_call,omitzero"`
	Tiers   []Tier  `json:"tiers,omitempty"`
}

// Tier has the rates for all tokens of a call whose prompt is longer than Above.
type Tier struct {
	Above int32 `json:"above"`
	Rates `yaml:",inline"`
}

// Rates are in US dollars for a million tokens. Input and Output are required.
type Rates struct {
	Input        *float64 `json:"input"`
	Output       *float64 `json:"output"`
	CacheRead    *float64 `json:"cache_read,omitempty"`
	CacheWrite   *float64 `json:"cache_write,omitempty"`
	CacheWrite1h *float64 `json:"cache_write_1h,omitempty"`
}

// UnmarshalYAML lets a single price stand for a list of one.
func (h *History) UnmarshalYAML(unmarshal func(any) error) error {
	var shape any
	if err := unmarshal(&shape); err != nil {
		return err
	}
	if _, isList := shape.([]any); isList {
		return unmarshal((*[]Price)(h))
	}
	*h = make(History, 1)
	return unmarshal(&(*h)[0])
}

// Until returns the prices that begin on or before a date. The last of them holds on it.
func (h History) Until(date string) History {
	if later := slices.IndexFunc(h, func(p Price) bool { return p.From > date }); later >= 0 {
		return h[:later]
	}
	return h
}

// Before returns the prices that begin before a date.
func (h History) Before(date string) History {
	return slices.DeleteFunc(slices.Clone(h), func(p Price) bool { return p.From >= date })
}

// Tier returns the rates for prompts in a band.
func (p Price) Tier(band int32) Tier {
	for _, tier := range slices.Backward(p.Tiers) {
		if band >= tier.Above {
			return tier
		}
	}
	return Tier{Rates: p.Rates}
}

var versionDot = regexp.MustCompile(`(\d)\.`)

// Key is a model's name in the built-in table, which makes claude-opus-4.5 and Claude-Opus-4-5 the same.
// Other dots stay, since Bedrock's deepseek.v3.2 has another price than deepseek-v3.2.
func Key(model string) string {
	return versionDot.ReplaceAllString(strings.ToLower(model), "$1-")
}

// IsDate reports whether text is a date such as 2026-06-05.
func IsDate(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return err == nil
}

// Check returns the first mistake in the prices of a model.
func (h History) Check(model string) error {
	if len(h) == 0 {
		return Rates{}.check(model)
	}
	for i, price := range h {
		if price.From != "" && !IsDate(price.From) {
			return fmt.Errorf("model %q: from must be a date such as 2026-06-05, and is %q", model, price.From)
		}
		if i > 0 && price.From <= h[i-1].From {
			return fmt.Errorf("model %q: each price after the first needs a from that is later than the one before", model)
		}
		if err := price.check(model); err != nil {
			return err
		}
	}
	return nil
}

func (p Price) check(model string) error {
	if !inRange(&p.PerCall) {
		return fmt.Errorf("model %q: per_call must be from 0 to %d dollars", model, maxPrice)
	}
	for i, tier := range p.Tiers {
		if !slices.Contains(Thresholds, tier.Above) {
			return fmt.Errorf("model %q: a tier's above must be one of %v, and is %d", model, Thresholds, tier.Above)
		}
		if i > 0 && tier.Above <= p.Tiers[i-1].Above {
			return fmt.Errorf("model %q: each tier must be above the one before", model)
		}
		if err := tier.check(model); err != nil {
			return err
		}
	}
	return p.Rates.check(model)
}

func (r Rates) check(model string) error {
	if r.Input == nil || r.Output == nil || !inRange(r.Input, r.Output, r.CacheRead, r.CacheWrite, r.CacheWrite1h) {
		return fmt.Errorf("model %q needs input and output, and each price must be from 0 to %d dollars for a million tokens, written like 2.5", model, maxPrice)
	}
	return nil
}

// inRange is true if each price is absent or in range, which NaN is not.
func inRange(prices ...*float64) bool {
	for _, usd := range prices {
		if valid := usd == nil || *usd >= 0 && *usd <= maxPrice; !valid {
			return false
		}
	}
	return true
}
