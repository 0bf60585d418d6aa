// Package analytics owns the reports over many workflows: latency, policy blocks,
// anomalies and usage. Each is put together from stored sums and rankings.
package analytics

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// maxGroups bounds each list of groups. The totals have the rest too.
const maxGroups = 1000

// Query says what a report covers.
type Query struct {
	// Tenant may be record.AllTenants.
	Tenant string
	Window store.Window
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

func (q Query) series(name string) reports.Query {
	return reports.Query{Tenant: q.Tenant, Series: name, Window: q.Window}
}

func (q Query) ranking(tenants map[string]bool) reports.Ranking {
	return reports.Ranking{Tenants: slices.Sorted(maps.Keys(tenants)), Window: q.Window, Limit: q.Limit}
}

func (q Query) group(tag, key string) Group {
	return Group{key, q.workflows(url.Values{tag: {key}}, q.Window.Widen(time.Hour))}
}

func (q Query) day(first rollup.Hour, filter url.Values) Day {
	from, to := reports.Hours(q.Window)
	part := store.Window{Since: max(first, from).Time(), Until: min(first+hoursInDay, to+1).Time()}
	return Day{first.Time().Format(time.DateOnly), q.workflows(filter, part)}
}

// workflows links to the runs that overlap a window. since would leave out one that began earlier and went on.
func (q Query) workflows(filter url.Values, w store.Window) string {
	if w.Since.Year() > 0 {
		filter.Set("active_since", w.Since.Format(time.RFC3339))
	}
	if w.Until.Year() <= 9999 {
		filter.Set("until", w.Until.Format(time.RFC3339))
	}
	if q.NameTenant {
		filter.Set("tenant", q.Tenant)
	}
	return "/workflows?" + filter.Encode()
}

const hoursInDay = 24

func dayOf(h rollup.Hour) rollup.Hour { return h - (h%hoursInDay+hoursInDay)%hoursInDay }

// lastDays returns the latest of the days, in order.
func lastDays[T any](days map[rollup.Hour]T) []rollup.Hour {
	return slices.Sorted(maps.Keys(days))[max(0, len(days)-maxGroups):]
}

// largest returns the keys of the largest groups, by size and then by key.
func largest[T any](groups map[string]T, size func(T) int64) []string {
	sizes := make(map[string]int64, len(groups))
	for key, group := range groups {
		sizes[key] = size(group)
	}
	return slices.SortedFunc(maps.Keys(groups), func(a, b string) int {
		return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a, b))
	})[:min(len(groups), maxGroups)]
}

func countsIn[K comparable](groups map[K]rollup.Counts, key K) rollup.Counts {
	if groups[key] == nil {
		groups[key] = rollup.Counts{}
	}
	return groups[key]
}

func orNull[T ~string](text T) *T {
	if text == "" {
		return nil
	}
	return &text
}

// timestamp gives milliseconds, or microseconds where there are any.
func timestamp(microseconds int64) string {
	layout := "2006-01-02T15:04:05.000Z"
	if microseconds%1000 != 0 {
		layout = "2006-01-02T15:04:05.000000Z"
	}
	return time.UnixMicro(microseconds).UTC().Format(layout)
}
