package analytics

import (
	"context"
	"net/url"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/query"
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
	days := map[rollup.Hour][]*query.Group{}
	for _, g := range sums {
		day := rollup.HourOf(g.Bucket)
		days[day] = append(days[day], g)
	}
	report := prices.Report(tallyOf(sums))
	u := &Usage{
		Total: report.Total, PricesDate: &report.PricesDate,
		ByModel: q.usageBy(sums, 1, digest.TagModel, prices), ByAgent: q.usageBy(sums, 0, digest.TagAgent, prices),
	}
	for _, day := range lastDays(days) {
		report := prices.Report(tallyOf(days[day]))
		u.ByDay = append(u.ByDay, UsageDay{q.day(day, url.Values{}), report.Total, report.Models})
	}
	return u, nil
}

func tallyOf(groups []*query.Group) (tally usage.Tally) {
	for _, g := range groups {
		tally.Add(g.Usage...)
	}
	return tally
}

func (q Query) usageBy(sums []*query.Group, field int, tag string, prices *usage.Prices) (list []UsageGroup) {
	tokens := func(g *query.Group) (n int64) {
		for _, line := range g.Usage {
			n += line.Input + line.Output
		}
		return n
	}
	for key, members := range largestBy(sums, field, tokens) {
		list = append(list, UsageGroup{q.group(tag, key), prices.Report(tallyOf(members)).Total})
	}
	return list
}
