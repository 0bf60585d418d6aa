package analytics

import (
	"context"
	"net/url"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// Blocks says what policies have blocked.
type Blocks struct {
	Total    int64        `json:"total"`
	ByPolicy []CountGroup `json:"by_policy"`
	ByAction []CountGroup `json:"by_action"`
	BySource []CountGroup `json:"by_source"`
	ByDay    []CountDay   `json:"by_day"`
	Recent   []Block      `json:"recent"`
}

// CountGroup counts the blocks of one group.
type CountGroup struct {
	Group
	Count int64 `json:"count"`
}

// CountDay counts the blocks of one day.
type CountDay struct {
	Day
	Count int64 `json:"count"`
}

// Block is one policy.blocked event.
type Block struct {
	ID        string    `json:"id"`
	Time      string    `json:"time"`
	Source    string    `json:"source"`
	SessionID string    `json:"session_id"`
	TraceID   string    `json:"trace_id"`
	Role      *aep.Role `json:"agent_role"`
	Policy    *string   `json:"policy"`
	Reason    *string   `json:"reason"`
	Action    *string   `json:"action_blocked"`
	TenantID  string    `json:"tenant_id"`
}

// ReadBlocks makes the report.
func ReadBlocks(ctx context.Context, st *reports.Store, q Query) (*Blocks, error) {
	cells, tenants, err := daily(ctx, st, q.series(digest.Blocks))
	if err != nil {
		return nil, err
	}
	b, days := &Blocks{}, map[rollup.Hour]int64{}
	for cell, counts := range cells {
		b.Total += counts[rollup.Count]
		days[cell.Hour] += counts[rollup.Count]
	}
	b.ByPolicy, b.ByAction, b.BySource = q.countBy(cells, 0, digest.TagPolicy), q.countBy(cells, 1, digest.TagAction), q.countBy(cells, 2, digest.TagBlockedAgent)
	for _, day := range lastDays(days) {
		b.ByDay = append(b.ByDay, CountDay{q.day(day, url.Values{digest.TagBlocked: {"true"}}), days[day]})
	}
	b.Recent, err = recentBlocks(ctx, st, q.ranking(tenants))
	return b, err
}

// daily sums a series over tenants, into the first hour of each day.
func daily(ctx context.Context, st *reports.Store, q reports.Query) (cells rollup.Rollup, tenants map[string]bool, err error) {
	cells, tenants = rollup.Rollup{}, map[string]bool{}
	return cells, tenants, st.EachCell(ctx, q, func(tenant string, cell rollup.Cell) rollup.Counts {
		tenants[tenant], cell.Hour = true, dayOf(cell.Hour)
		return countsIn(cells, cell)
	})
}

func (q Query) countBy(cells rollup.Rollup, label int, tag string) (list []CountGroup) {
	groups := map[string]int64{}
	for cell, counts := range cells {
		groups[cell.Labels[label]] += counts[rollup.Count]
	}
	for _, key := range largest(groups, func(n int64) int64 { return n }) {
		list = append(list, CountGroup{q.group(tag, key), groups[key]})
	}
	return list
}

func recentBlocks(ctx context.Context, st *reports.Store, r reports.Ranking) (list []Block, err error) {
	found, err := st.LastBlocks(ctx, r)
	for _, o := range found {
		b := o.Item
		list = append(list, Block{
			ID: b.ID, Time: timestamp(b.Time), Source: b.Source, SessionID: b.Session, TraceID: o.ID, Role: orNull(b.Role),
			Policy: orNull(b.Policy), Reason: orNull(b.Reason), Action: orNull(b.Action), TenantID: o.Tenant,
		})
	}
	return list, err
}
