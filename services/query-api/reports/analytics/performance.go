package analytics

import (
	"context"
	"net/url"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/query"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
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
func ReadPerformance(ctx context.Context, st Stores, q Query) (*Performance, error) {
	fields := aep.Texts{digest.TagTool, digest.TagModel, digest.TagAgent, digest.TagOperation, "tenant_id"}
	sums, err := q.sums(ctx, st, aep.Query{Of: "steps", Measures: aep.Texts{"count", "duration_ms_p50"}, GroupBy: fields})
	if err != nil {
		return nil, err
	}
	overall := countsOf(sums)
	by := func(field int) []StatsGroup { return q.statsBy(sums, field, fields[field]) }
	p := &Performance{
		Total: overall[rollup.Count], Unmatched: overall[digest.Unmatched], Untimed: overall[digest.Untimed], Overall: newStats(overall),
		ByTool: by(0), ByModel: by(1), ByAgent: by(2), ByOperation: by(3),
		PercentileError: rollup.LatencyError,
	}
	if p.Total == 0 {
		return p, nil
	}
	p.Slowest, err = slowest(ctx, st.Reports, q.ranking(sums))
	if err != nil {
		return nil, err
	}
	p.BySession, err = busiestSessions(ctx, st.Reports, q, q.ranking(sums))
	return p, err
}

func countsOf(groups []*query.Group) rollup.Counts {
	sum := rollup.Counts{}
	for _, g := range groups {
		sum[rollup.Count] += g.Count
		sum[rollup.Failures] += g.Failed
		sum.Add(g.Details(), 1)
	}
	return sum
}

// newStats is nil if no operation was timed.
func newStats(counts rollup.Counts) *Stats {
	l := counts.Latency().Sharpened()
	if l == nil {
		return nil
	}
	return &Stats{*l, counts[rollup.Failures]}
}

func (q Query) statsBy(sums []*query.Group, field int, tag string) (list []StatsGroup) {
	for key, members := range largestBy(sums, field, func(g *query.Group) int64 { return g.Count }) {
		if stats := newStats(countsOf(members)); stats != nil {
			list = append(list, StatsGroup{Group: q.group(tag, key), Stats: *stats})
		}
	}
	return list
}

func slowest(ctx context.Context, st *reports.Store, r reports.Ranking) (list []Operation, err error) {
	found, err := st.Slowest(ctx, r)
	for _, o := range found {
		op, status := o.Item, run.Completed
		if op.Failed {
			status = run.Failed
		}
		list = append(list, Operation{
			Kind: op.Kind, Type: op.Type, Name: api.OrNull(op.Name), Source: op.Source, SessionID: op.Session, TraceID: o.ID,
			Status: string(status), DurationMS: float64(op.Duration) / 1e3, StartedAt: timestamp(op.End - op.Duration), EndedAt: timestamp(op.End),
			ID: op.ID, Agent: op.Agent, TenantID: o.Tenant,
		})
	}
	return list, err
}

func busiestSessions(ctx context.Context, st *reports.Store, q Query, r reports.Ranking) (list []StatsGroup, err error) {
	found, err := st.Busiest(ctx, r)
	for _, session := range found {
		params := url.Values{"id": {session.ID}}
		if q.NameTenant || q.Tenant == record.AllTenants {
			params.Set("tenant", session.Tenant)
		}
		if stats := newStats(session.Item); stats != nil {
			list = append(list, StatsGroup{Group{session.ID, "/sessions/-?" + params.Encode()}, session.Tenant, *stats})
		}
	}
	return list, err
}
