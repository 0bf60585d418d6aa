package analytics

import (
	"context"
	"net/url"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/query"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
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
func ReadBlocks(ctx context.Context, st Stores, q Query) (*Blocks, error) {
	fields := aep.Texts{digest.TagPolicy, digest.TagAction, digest.TagBlockedAgent, "tenant_id"}
	sums, err := q.sums(ctx, st, aep.Query{Of: "blocks", GroupBy: fields, Bucket: "day"})
	if err != nil || len(sums) == 0 {
		return &Blocks{}, err
	}
	b := &Blocks{ByPolicy: q.countBy(sums, 0, fields[0]), ByAction: q.countBy(sums, 1, fields[1]), BySource: q.countBy(sums, 2, fields[2])}
	days := map[rollup.Hour]int64{}
	for _, g := range sums {
		b.Total += g.Count
		days[rollup.HourOf(g.Bucket)] += g.Count
	}
	for _, day := range lastDays(days) {
		b.ByDay = append(b.ByDay, CountDay{q.day(day, url.Values{digest.TagBlocked: {"true"}}), days[day]})
	}
	b.Recent, err = recentBlocks(ctx, st.Reports, q.ranking(sums))
	return b, err
}

func (q Query) countBy(sums []*query.Group, field int, tag string) (list []CountGroup) {
	groups := map[string]int64{}
	for _, g := range sums {
		groups[g.Keys[field]] += g.Count
	}
	for _, key := range largest(groups) {
		list = append(list, CountGroup{q.group(tag, key), groups[key]})
	}
	return list
}

func recentBlocks(ctx context.Context, st *reports.Store, r reports.Ranking) (list []Block, err error) {
	found, err := st.LastBlocks(ctx, r)
	for _, o := range found {
		b := o.Item
		list = append(list, Block{
			ID: b.ID, Time: timestamp(b.Time), Source: b.Source, SessionID: b.Session, TraceID: o.ID, Role: api.OrNull(b.Role),
			Policy: api.OrNull(b.Policy), Reason: api.OrNull(b.Reason), Action: api.OrNull(b.Action), TenantID: o.Tenant,
		})
	}
	return list, err
}
