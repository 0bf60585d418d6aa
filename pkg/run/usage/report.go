package usage

import "math"

// Total is some calls with their cost, as the API shows it.
type Total struct {
	Calls      int64 `json:"calls"`
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	All        int64 `json:"total_tokens"`
	CacheRead  int64 `json:"cache_read_tokens"`
	CacheWrite int64 `json:"cache_write_tokens"`
	Reasoning  int64 `json:"reasoning_tokens"`
	// USD leaves out the Unpriced calls, and is nil if that is all of them.
	USD      *float64 `json:"cost_usd"`
	Unpriced int64    `json:"unpriced_calls"`
}

// ModelTotal is the part of a report that one model has. Model is nil for calls that name none.
type ModelTotal struct {
	Model *string `json:"model"`
	Total
}

// Report is a priced tally.
type Report struct {
	Total
	Models     []ModelTotal `json:"models"`
	PricesDate string       `json:"prices_date"`
}

// Report prices a tally, and is nil for an empty one.
func (p *Prices) Report(tally Tally) *Report {
	if len(tally) == 0 {
		return nil
	}
	report := &Report{PricesDate: p.date}
	for i, line := range tally {
		if i == 0 || line.Model != tally[i-1].Model {
			report.Models = append(report.Models, ModelTotal{})
		}
		model := &report.Models[len(report.Models)-1]
		if line.Model != "" {
			model.Model = &line.Model
		}
		usd, priced := p.cost(line)
		model.add(line, usd, priced)
		report.add(line, usd, priced)
	}
	return report
}

func (t *Total) add(l Line, usd float64, priced bool) {
	t.Calls += l.Calls
	t.Input, t.Output, t.All = t.Input+l.Input, t.Output+l.Output, t.All+l.Input+l.Output
	t.CacheRead, t.CacheWrite, t.Reasoning = t.CacheRead+l.CacheRead, t.CacheWrite+l.CacheWrite, t.Reasoning+l.Reasoning
	if !priced {
		t.Unpriced += l.Calls
		return
	}
	if t.USD != nil {
		usd += *t.USD
	}
	t.USD = new(math.Round(usd*1e9) / 1e9)
}

// Sum returns a tally's tokens, and the cost of its priced calls in billionths of a dollar.
func (p *Prices) Sum(tally Tally) (tokens, nanoUSD int64) {
	for _, line := range tally {
		usd, _ := p.cost(line)
		tokens, nanoUSD = tokens+line.Input+line.Output, nanoUSD+int64(math.Round(usd*1e9))
	}
	return tokens, nanoUSD
}
