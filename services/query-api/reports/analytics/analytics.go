// Package analytics owns the reports over many workflows: latency, policy blocks,
// anomalies and usage. Each is put together from a query and some rankings.
package analytics

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/query"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// maxGroups bounds each list of groups. The totals have the rest too.
const maxGroups = 1000

// regroupedBytes is about what a report takes for each of a query's groups, to rank them by one field at a time.
const regroupedBytes = 150

// Query says what a report covers.
type Query struct {
	// Tenant may be record.AllTenants.
	Tenant string
	Window store.Window
	// Runs is Filter as it was given.
	Runs   aep.Filter
	Filter filter.Filter
	// Limit bounds the lists of operations, sessions, blocks and anomalies.
	Limit int
	// NameTenant puts the tenant in links, for a caller who sees others too.
	NameTenant bool
}

// Group is one value of what a report is grouped by.
type Group struct {
	Key string `json:"key"`
	// Href is the route that has the runs behind the group.
	Href string `json:"href"`
}

// Day is a day in UTC, as a group.
type Day struct {
	Date string `json:"date"`
	Href string `json:"href"`
}

// Stores are what reports are read from.
type Stores struct {
	Queries   *query.Store
	Reports   *reports.Store
	Summaries *summaries.Store
	Prices    *usage.Prices
}

// sums answers a query of the report's runs, over whole hours.
func (q Query) sums(ctx context.Context, st Stores, ask aep.Query) ([]*query.Group, error) {
	ask.Filters = q.Runs
	plan, err := query.Compile(ask)
	if err != nil {
		return nil, err
	}
	groups, err := st.Queries.Groups(ctx, q.Tenant, plan.KeepingAll().Within(q.Window.Widen(time.Hour)))
	if err != nil {
		return nil, err
	}
	return groups, memory.MeterOf(ctx).Charge(len(groups) * regroupedBytes)
}

// ranking is for the tenants that have something in some sums, whose last key is the tenant.
func (q Query) ranking(sums []*query.Group) reports.Ranking {
	tenants := store.Column(sums, func(g *query.Group) string { return g.Keys[len(g.Keys)-1] })
	slices.Sort(tenants)
	return reports.Ranking{Tenants: slices.Compact(tenants), Filter: q.Filter, Window: q.Window, Limit: q.Limit}
}

func (q Query) group(tag, key string) Group {
	return Group{key, q.workflows(url.Values{tag: {key}}, q.Window.Widen(time.Hour))}
}

func (q Query) day(first rollup.Hour, more url.Values) Day {
	from, to := reports.Hours(q.Window)
	part := store.Window{Since: max(first, from).Time(), Until: min(first+rollup.HoursInDay, to+1).Time()}
	return Day{first.Time().Format(time.DateOnly), q.workflows(more, part)}
}

// workflows links to the runs that overlap a window. since would leave out one that began earlier and went on.
func (q Query) workflows(more url.Values, w store.Window) string {
	params := q.Runs.Query()
	maps.Copy(params, more)
	if w.Since.Year() > 0 {
		params.Set("active_since", w.Since.Format(time.RFC3339))
	}
	if w.Until.Year() <= 9999 {
		params.Set("until", w.Until.Format(time.RFC3339))
	}
	if q.NameTenant {
		params.Set("tenant", q.Tenant)
	}
	return "/workflows?" + params.Encode()
}

// lastDays returns the latest of the days, in order.
func lastDays[T any](days map[rollup.Hour]T) []rollup.Hour {
	return slices.Sorted(maps.Keys(days))[max(0, len(days)-maxGroups):]
}

// largest returns the keys of the largest groups, by size and then by key.
func largest(sizes map[string]int64) []string {
	return slices.SortedFunc(maps.Keys(sizes), func(a, b string) int {
		return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a, b))
	})[:min(len(sizes), maxGroups)]
}

// largestBy yields the values of one of some sums' keys, but for "", each with its sums. It goes by their total size.
func largestBy(sums []*query.Group, field int, size func(*query.Group) int64) iter.Seq2[string, []*query.Group] {
	sizes := map[string]int64{}
	for _, g := range sums {
		sizes[g.Keys[field]] += size(g)
	}
	delete(sizes, "")
	keys, members := largest(sizes), map[string][]*query.Group{}
	for _, key := range keys {
		members[key] = nil
	}
	for _, g := range sums {
		if some, kept := members[g.Keys[field]]; kept {
			members[g.Keys[field]] = append(some, g)
		}
	}
	return func(yield func(string, []*query.Group) bool) {
		for _, key := range keys {
			if !yield(key, members[key]) {
				return
			}
		}
	}
}

// timestamp gives milliseconds, or microseconds where there are any.
func timestamp(microseconds int64) string {
	layout := "2006-01-02T15:04:05.000Z"
	if microseconds%1000 != 0 {
		layout = "2006-01-02T15:04:05.000000Z"
	}
	return time.UnixMicro(microseconds).UTC().Format(layout)
}
