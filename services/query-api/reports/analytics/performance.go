package analytics

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// Performance says how long calls and tasks took.
type Performance struct {
	Total       int64        `json:"total_operations"`
	Unmatched   int64        `json:"unmatched_ends"`
	Untimed     int64        `json:"untimed_operations"`
	Overall     *Stats       `json:"overall"`
	ByTool      []StatsGroup `json:"by_tool"`
	ByModel     []StatsGroup `json:"by_model"`
	ByAgent     []StatsGroup `json:"by_agent"`
	BySession   []StatsGroup `json:"by_session"`
	ByOperation []StatsGroup `json:"by_operation"`
	Slowest     []Operation  `json:"slowest"`
	// PercentileError bounds the relative error of each percentile, minimum and maximum.
	PercentileError float64 `json:"percentile_error"`
}

// Stats describe some operations.
type Stats struct {
	rollup.Latency
	Failures int64 `json:"failures"`
}

// StatsGroup describes the operations of one group. Only a session has a TenantID.
type StatsGroup struct {
	Group
	TenantID string `json:"tenant_id,omitempty"`
	Stats
}

// Operation is one call or task. ID is that of its last event.
type Operation struct {
	Kind       string  `json:"kind"`
	Type       string  `json:"op_type"`
	Name       *string `json:"name"`
	Source     string  `json:"source"`
	SessionID  string  `json:"session_id"`
	TraceID    string  `json:"trace_id"`
	Status     string  `json:"status"`
	DurationMS float64 `json:"duration_ms"`
	StartedAt  string  `json:"started_at"`
	EndedAt    string  `json:"ended_at"`
	ID         string  `json:"id"`
	Agent      string  `json:"agent"`
	TenantID   string  `json:"tenant_id"`
}

// ReadPerformance makes the report.
func ReadPerformance(ctx context.Context, st *store.Store, q Query) (*Performance, error) {
	sums, err := st.Sums(ctx, q.series(digest.Operations))
	if err != nil {
		return nil, err
	}
	overall, tenants := rollup.Counts{}, map[string]bool{}
	for group, counts := range sums {
		overall.Add(counts, 1)
		tenants[group.Tenant] = true
	}
	p := &Performance{
		Total: overall[rollup.Count], Unmatched: overall[digest.Unmatched], Untimed: overall[digest.Untimed], Overall: newStats(overall),
		ByTool: q.statsBy(sums, digest.OperationTool, digest.TagTool), ByModel: q.statsBy(sums, digest.OperationModel, digest.TagModel),
		ByAgent: q.statsBy(sums, digest.OperationAgent, digest.TagAgent), ByOperation: q.statsBy(sums, digest.OperationType, digest.TagOperation),
		PercentileError: rollup.LatencyError,
	}
	if p.Total == 0 {
		return p, nil
	}
	if p.Slowest, err = slowest(ctx, st, q.ranking(tenants)); err != nil {
		return nil, err
	}
	p.BySession, err = busiestSessions(ctx, st, q, q.ranking(tenants))
	return p, err
}

func newStats(counts rollup.Counts) *Stats {
	l := counts.Latency()
	if l == nil {
		return nil
	}
	if l.Count == 1 { // the mean is exact
		l.P50, l.P95, l.P99, l.Min, l.Max = l.Mean, l.Mean, l.Mean, l.Mean, l.Mean
	}
	return &Stats{*l, counts[rollup.Failures]}
}

func (q Query) statsBy(sums map[store.Group]rollup.Counts, label int, tag string) (list []StatsGroup) {
	groups := map[string]rollup.Counts{}
	for group, counts := range sums {
		if key := group.Labels[label]; key != "" {
			countsIn(groups, key).Add(counts, 1)
		}
	}
	for _, key := range largest(groups, func(c rollup.Counts) int64 { return c[rollup.Count] }) {
		list = append(list, StatsGroup{Group: q.group(tag, key), Stats: *newStats(groups[key])})
	}
	return list
}

func slowest(ctx context.Context, st *store.Store, r store.Ranking) (list []Operation, err error) {
	found := top[owned[digest.Operation]]{limit: r.Limit, compare: func(a, b owned[digest.Operation]) int {
		return cmp.Or(digest.CompareOperations(a.item, b.item), compareRefs(a.workflow, b.workflow))
	}}
	err = st.EachSlowest(ctx, r, func(workflow store.Ref, operations []digest.Operation) {
		for _, op := range operations {
			found.add(owned[digest.Operation]{workflow, op})
		}
	})
	for _, o := range found.sorted() {
		op, status := o.item, store.Completed
		if op.Failed {
			status = store.Failed
		}
		list = append(list, Operation{
			Kind: op.Kind, Type: op.Type, Name: orNull(op.Name), Source: op.Source, SessionID: op.Session, TraceID: o.workflow.ID,
			Status: string(status), DurationMS: float64(op.Duration) / 1e3, StartedAt: timestamp(op.End - op.Duration), EndedAt: timestamp(op.End),
			ID: op.ID, Agent: op.Agent, TenantID: o.workflow.Tenant,
		})
	}
	return list, err
}

// busiestSessions chooses sessions by their busiest hour in one workflow, which an
// index can rank, and then describes all that they did in the window.
func busiestSessions(ctx context.Context, st *store.Store, q Query, r store.Ranking) (list []StatsGroup, err error) {
	const spare = 4 // one session may hold several of the highest ranks
	peaks := map[store.Ref]int64{}
	r.Limit = min(spare*q.Limit, max(q.Limit, maxGroups))
	if err := st.EachBusiest(ctx, r, func(workflow store.Ref, sessions rollup.Rollup) {
		for cell, counts := range sessions {
			session := store.Ref{Tenant: workflow.Tenant, ID: cell.Labels[0]}
			peaks[session] = max(peaks[session], counts[rollup.Count])
		}
	}); err != nil {
		return nil, err
	}
	chosen := top[store.Ref]{limit: q.Limit, compare: func(a, b store.Ref) int { return cmp.Or(cmp.Compare(peaks[b], peaks[a]), compareRefs(a, b)) }}
	for session := range peaks {
		chosen.add(session)
	}
	sums, err := st.SessionOperations(ctx, chosen.sorted(), q.Window)
	for session, counts := range sums {
		query := url.Values{"id": {session.ID}}
		if q.NameTenant || q.Tenant == record.AllTenants {
			query.Set("tenant", session.Tenant)
		}
		if stats := newStats(counts); stats != nil { // or it was deleted just now
			list = append(list, StatsGroup{Group{session.ID, "/sessions/-?" + query.Encode()}, session.Tenant, *stats})
		}
	}
	slices.SortFunc(list, func(a, b StatsGroup) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Key, b.Key), cmp.Compare(a.TenantID, b.TenantID))
	})
	return list, err
}
