package dialect

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

// Tokens returns the span's counts as its sender gave them, and whether it gave any, if only of 0.
func (s *Span) Tokens() (r usage.Reported, reported bool) {
	if !s.has(inputTokens) && !s.has(outputTokens) && s.has(usageObject) {
		r = tokensOf(s.Get(usageObject).Structured())
		written, _ := s.Get(cacheWrite).amount() // which Gemini's object has no member for
		r.CacheWrite = max(r.CacheWrite, int64(written))
		return r, r != usage.Reported{}
	}
	count := func(of Fact) int64 {
		if !s.has(of) {
			return 0
		}
		amount, ok := s.values[of].amount()
		reported = reported || ok
		return int64(amount)
	}
	r.Tokens = usage.Tokens{
		Input: count(inputTokens), Output: count(outputTokens), Reasoning: count(reasoning),
		CacheRead: count(cacheRead), CacheWrite: count(cacheWrite), CacheWrite1h: count(cacheWrite1h),
	}
	r.Total, r.CacheApart = count(totalTokens), s.words.cacheApart && s.ranks[inputTokens] > commonRank
	if s.has(usageDetails) || s.has(inputDetails) || s.has(outputDetails) {
		d := usage.Read(gjson.Parse(s.detailsJSON()))
		r.CacheRead, r.CacheWrite, r.Reasoning = max(r.CacheRead, d.CacheRead), max(r.CacheWrite, d.CacheWrite), max(r.Reasoning, d.Reasoning)
		r.CacheWrite1h = max(r.CacheWrite1h, d.CacheWrite1h)
	}
	return r, reported
}

// fromRepr is enough for Python's repr of counts, in which LiteLLM and LangSmith give the parts of their tokens.
var fromRepr = strings.NewReplacer("'", `"`, "None", "null")

func (s *Span) detailsJSON() string {
	object := func(fact Fact) string { return string(cmp.Or(scan.Held(fromRepr.Replace(s.text(fact))), "{}")) }
	if s.has(usageDetails) {
		return object(usageDetails)
	}
	return `{"input_token_details":` + object(inputDetails) + `,"output_token_details":` + object(outputDetails) + `}`
}

// tokensOf reads a provider's own object, or Langfuse's, in which no count is part of another.
func tokensOf(object scan.Value) usage.Reported {
	r := usage.Read(gjson.Parse(string(object)))
	if object.Get("input") == "" && object.Get("output") == "" {
		return r
	}
	var own usage.Reported
	for name, v := range object.Members {
		amount, _ := JSON(v).amount()
		switch n := int64(amount); {
		case name == "total":
			own.Total = n
		case name == "input":
			own.Input += n
		case name == "output":
			own.Output += n
		case strings.Contains(name, "priority"), strings.Contains(name, "flex"): // the same tokens again, by their tier of service
		case strings.HasPrefix(name, "input_ephemeral_1h"):
			own.CacheWrite1h = n
			own.CacheWrite += n
		case strings.HasPrefix(name, "input_ephemeral"), strings.HasPrefix(name, "input_cache_creation"), strings.HasPrefix(name, "input_cache_write"):
			own.CacheWrite += n
		case strings.HasPrefix(name, "input_cache"):
			own.CacheRead += n
		case strings.HasPrefix(name, "output_reasoning"):
			own.Reasoning += n
		case strings.HasPrefix(name, "input_"):
			own.Input += n
		case strings.HasPrefix(name, "output_"):
			own.Output += n
		}
	}
	own.CacheRead, own.CacheWrite, own.Reasoning = max(own.CacheRead, r.CacheRead), max(own.CacheWrite, r.CacheWrite), max(own.Reasoning, r.Reasoning)
	own.CacheApart, own.ReasoningApart = true, true
	return own
}

// Cost returns what the sender says that the span cost, in US dollars.
func (s *Span) Cost() (usd float64, reported bool) {
	if total, ok := s.Get(cost).amount(); ok {
		return total, true
	}
	for name, v := range s.Get(costObject).Structured().Members {
		amount, ok := JSON(v).amount()
		if ok && name == "total" {
			return amount, true
		}
		usd, reported = usd+amount, reported || ok
	}
	if reported {
		return usd, true
	}
	input, hasInput := s.Get(inputCost).amount()
	output, hasOutput := s.Get(outputCost).amount()
	return input + output, hasInput || hasOutput
}
