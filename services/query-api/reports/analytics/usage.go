package analytics

import (
	"context"
	"net/url"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// Usage says where tokens and money went.
type Usage struct {
	Total   usage.Total  `json:"total"`
	ByModel []UsageGroup `json:"by_model"`
	ByAgent []UsageGroup `json:"by_agent"`
	ByDay   []UsageDay   `json:"by_day"`
	// PricesDate is nil if nothing was used.
	PricesDate *string `json:"prices_date"`
}

// UsageGroup is what one group used.
type UsageGroup struct {
	Group
	usage.Total
}

// UsageDay is what was used on one day, in all and by each model.
type UsageDay struct {
	Day
	usage.Total
	Models []usage.ModelTotal `json:"models"`
}

// ReadUsage makes the report.
func ReadUsage(ctx context.Context, st Stores, q Query) (*Usage, error) {
	sums, err := q.sums(ctx, st, aep.Query{Of: "steps", Measures: aep.Texts{"cost_usd"}, GroupBy: aep.Texts{"agent", "model"}, Bucket: "day"})
	if err != nil || len(sums) == 0 {
		return &Usage{}, err
	}
	prices := st.Prices
	var all usage.Tally
	agents, models, days := map[string]usage.Tally{}, map[string]usage.Tally{}, map[rollup.Hour]usage.Tally{}
	for _, g := range sums {
		all.Add(g.Usage...)
		addTo(agents, g.Keys[0], g.Usage)
		addTo(models, g.Keys[1], g.Usage)
		addTo(days, rollup.HourOf(g.Bucket), g.Usage)
	}
	report := prices.Report(all)
	u := &Usage{
		Total: report.Total, PricesDate: &report.PricesDate,
		ByModel: q.usageBy(models, digest.TagModel, prices), ByAgent: q.usageBy(agents, digest.TagAgent, prices),
	}
	for _, day := range lastDays(days) {
		report := prices.Report(days[day])
		u.ByDay = append(u.ByDay, UsageDay{q.day(day, url.Values{}), report.Total, report.Models})
	}
	return u, nil
}

func addTo[K comparable](groups map[K]usage.Tally, key K, lines usage.Tally) {
	tally := groups[key]
	tally.Add(lines...)
	groups[key] = tally
}

func (q Query) usageBy(groups map[string]usage.Tally, tag string, prices *usage.Prices) (list []UsageGroup) {
	tokens := func(tally usage.Tally) (n int64) {
		for _, line := range tally {
			n += line.Input + line.Output
		}
		return n
	}
	for _, key := range largest(groups, tokens) {
		list = append(list, UsageGroup{q.group(tag, key), prices.Report(groups[key]).Total})
	}
	return list
}
