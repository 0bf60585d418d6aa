package queryapi_test

import (
	"cmp"
	"maps"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/reports/analytics"
)

const unspecified = "(unspecified)"

// naive works each report out from the events, as the manual describes it, and compares the reply.
type naive struct {
	*reads
	credential, query string
	window            store.Window
	events            []event
	operations        []operation
	unmatched         []event
	untimed           []event
	failures          map[string]int64
}

type operation struct {
	start, end event
	kind       string
	failed     bool
	ms         float64
}

func payloadText(e event, path string) string { return gjson.Get(e.Payload, path).Str }

func newNaive(r *reads, credential, query string, window store.Window, events []event) *naive {
	n := &naive{reads: r, credential: credential, query: query, window: window, events: events, failures: map[string]int64{}}
	// Which events make a step, and which fail, is the model's to say. This checks what is made of that.
	for trace, own := range groupBy(events, func(e event) string { return e.Tenant + "/" + e.Trace }) {
		reading := r.Reading(own)
		n.failures[trace] = reading.Totals().Failures
		for i, step := range reading.Entries {
			if step.IsStep() && !step.Open() {
				n.addStep(operation{start: own[step.Event.Seq], end: own[reading.Ending(i).Seq], kind: step.Kind, failed: reading.StepFailed(i)})
			}
		}
	}
	return n
}

func (n *naive) addStep(op operation) {
	duration := gjson.Get(op.end.Payload, "duration_ms")
	op.ms = float64(op.end.Time.Sub(op.start.Time).Microseconds()) / 1e3
	if op.start.ID == op.end.ID {
		op.ms = duration.Num
	}
	switch {
	case op.end.Type == aep.PolicyBlocked || op.kind == "handoff":
	case op.start.ID == op.end.ID && !duration.Exists():
		n.unmatched = append(n.unmatched, op.end)
	case op.ms < 0:
		n.untimed = append(n.untimed, op.end)
	default:
		n.operations = append(n.operations, op)
	}
}

func (n *naive) outside(e event) bool {
	hour := e.Time.Truncate(time.Hour)
	return !hour.Add(time.Hour).After(n.window.Since) || !hour.Before(n.window.Until)
}

func (n *naive) inWindow(events []event) []event {
	return slices.DeleteFunc(slices.Clone(events), n.outside)
}

func ask[T any](n *naive, path string) T {
	return decoded[T](n.t, n.do(n.credential, http.MethodGet, path, ""), http.StatusOK)
}

func groupBy[T any](items []T, key func(T) string) map[string][]T {
	groups := map[string][]T{}
	for _, item := range items {
		groups[key(item)] = append(groups[key(item)], item)
	}
	delete(groups, "")
	return groups
}

func (n *naive) check() {
	n.checkPerformance()
	n.checkBlocks()
	n.checkUsage()
	n.checkAnomalies()
}

func (n *naive) checkLink(href string, behind ...event) {
	listed := ask[page](n, href).ids()
	for _, e := range behind {
		require.Contains(n.t, listed, e.Trace, href)
	}
}

func (n *naive) checkStats(ops []operation, got analytics.Stats) {
	var times []float64
	var sum float64
	var failures int64
	for _, op := range ops {
		times, sum = append(times, op.ms), sum+op.ms
		if op.failed {
			failures++
		}
	}
	slices.Sort(times)
	require.Equal(n.t, []int64{int64(len(ops)), failures}, []int64{got.Count, got.Failures})
	require.InDelta(n.t, sum/float64(len(ops)), got.Mean, 1e-6)
	for percent, value := range map[int]float64{0: got.Min, 50: got.P50, 95: got.P95, 99: got.P99, 100: got.Max} {
		exact := times[max(1, int(math.Ceil(float64(percent*len(ops))/100)))-1]
		require.InDelta(n.t, exact, value, exact*0.01+1e-6, "p%d", percent)
	}
}

func (n *naive) checkPerformance() {
	got := ask[analytics.Performance](n, "/analytics/performance?"+n.query)
	ops := slices.DeleteFunc(slices.Clone(n.operations), func(op operation) bool { return n.outside(op.end) })
	require.Equal(n.t, []int{len(ops), len(n.inWindow(n.unmatched)), len(n.inWindow(n.untimed))}, []int{int(got.Total), int(got.Unmatched), int(got.Untimed)})
	if len(ops) > 0 {
		n.checkStats(ops, *got.Overall)
	}
	by := func(groups []analytics.StatsGroup, key func(operation) string) {
		want := groupBy(ops, key)
		keys := slices.SortedFunc(maps.Keys(want), func(a, b string) int { return cmp.Or(len(want[b])-len(want[a]), cmp.Compare(a, b)) })
		require.Len(n.t, groups, len(keys))
		for i, group := range groups {
			require.Equal(n.t, keys[i], group.Key)
			n.checkStats(want[group.Key], group.Stats)
			n.checkLink(group.Href, want[group.Key][0].end)
		}
	}
	by(got.ByAgent, func(op operation) string { return op.start.Source })
	by(got.ByModel, func(op operation) string { return payloadText(op.end, "model") })
	by(got.ByTool, func(op operation) string {
		tool := cmp.Or(payloadText(op.start, "tool_name"), payloadText(op.start, "tool"))
		if op.kind == "tool" {
			return cmp.Or(tool, unspecified)
		}
		return tool
	})
	by(got.ByOperation, func(op operation) string {
		if op.kind == "tool" || op.kind == "model" {
			return "tool.called→tool.result"
		}
		if op.failed {
			return "task.created→task.failed"
		}
		return "task.created→task.completed"
	})

	sessions := n.sessionOperations()
	all := ask[analytics.Performance](n, "/analytics/performance?limit=1000&"+n.query)
	require.Len(n.t, all.BySession, len(sessions))
	for _, group := range slices.Concat(all.BySession, got.BySession) {
		n.checkStats(sessions[group.TenantID+group.Key], group.Stats)
	}
	slices.SortFunc(ops, func(a, b operation) int { return cmp.Or(cmp.Compare(b.ms, a.ms), b.end.Time.Compare(a.end.Time)) })
	require.Len(n.t, got.Slowest, min(20, len(ops)))
	for i, op := range got.Slowest {
		require.Equal(n.t, []any{ops[i].end.ID, ops[i].end.Trace, ops[i].ms}, []any{op.ID, op.TraceID, op.DurationMS})
	}
}

// sessionOperations reads each session as a run of its own, as its page does.
func (n *naive) sessionOperations() map[string][]operation {
	asRuns := slices.Clone(n.events)
	for i := range asRuns {
		asRuns[i].Trace = asRuns[i].Session
	}
	ops := newNaive(n.reads, n.credential, n.query, n.window, asRuns).operations
	ops = slices.DeleteFunc(ops, func(op operation) bool { return n.outside(op.end) })
	return groupBy(ops, func(op operation) string { return op.start.Tenant + op.start.Session })
}

func dateOf(e event) string { return e.Time.Format(time.DateOnly) }

func (n *naive) checkBlocks() {
	got := ask[analytics.Blocks](n, "/analytics/policy-blocked?"+n.query)
	blocks := slices.DeleteFunc(n.inWindow(n.events), func(e event) bool { return e.Type != aep.PolicyBlocked })
	require.Len(n.t, blocks, int(got.Total))
	by := func(groups []analytics.CountGroup, key func(event) string) {
		want := groupBy(blocks, func(e event) string { return cmp.Or(key(e), unspecified) })
		require.Len(n.t, groups, len(want))
		for _, group := range groups {
			require.Len(n.t, want[group.Key], int(group.Count))
			n.checkLink(group.Href, want[group.Key]...)
		}
	}
	by(got.ByPolicy, func(e event) string { return payloadText(e, "policy") })
	by(got.ByAction, func(e event) string { return payloadText(e, "action_blocked") })
	by(got.BySource, func(e event) string { return e.Source })
	var days []analytics.CountGroup
	for _, day := range got.ByDay {
		days = append(days, analytics.CountGroup{Group: analytics.Group{Key: day.Date, Href: day.Href}, Count: day.Count})
	}
	by(days, dateOf)

	slices.SortFunc(blocks, func(a, b event) int { return b.Time.Compare(a.Time) })
	require.Len(n.t, got.Recent, min(20, len(blocks)))
	for i, block := range got.Recent {
		require.Equal(n.t, blocks[i].ID, block.ID)
	}
}

func (n *naive) checkUsage() {
	got := ask[analytics.Usage](n, "/analytics/usage?"+n.query)
	calls := slices.DeleteFunc(n.inWindow(n.events), func(e event) bool { return payloadText(e, "model") == "" })
	require.Len(n.t, calls, int(got.Total.Calls))
	by := func(groups []analytics.UsageGroup, key func(event) string) {
		want := groupBy(calls, key)
		require.Len(n.t, groups, len(want))
		for _, group := range groups {
			var tokens int64
			for _, e := range want[group.Key] {
				tokens += gjson.Get(e.Payload, "usage.input_tokens").Int()
			}
			require.Equal(n.t, []any{tokens, 0.5 * float64(len(want[group.Key]))}, []any{group.Input, *group.USD})
			n.checkLink(group.Href, want[group.Key]...)
		}
	}
	by(got.ByModel, func(e event) string { return payloadText(e, "model") })
	by(got.ByAgent, func(e event) string { return e.Source })
	var days []analytics.UsageGroup
	for _, day := range got.ByDay {
		days = append(days, analytics.UsageGroup{Group: analytics.Group{Key: day.Date, Href: day.Href}, Total: day.Total})
	}
	by(days, dateOf)
}

func middle(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	if len(sorted)%2 == 1 {
		return sorted[len(sorted)/2]
	}
	return (sorted[len(sorted)/2-1] + sorted[len(sorted)/2]) / 2
}

// measures gives each metric's value for each workflow that started in the window.
func (n *naive) measures() map[string]map[string]float64 {
	rates, blocks, latencies := map[string]float64{}, map[string]float64{}, map[string]float64{}
	for trace, events := range groupBy(n.events, func(e event) string { return e.Tenant + e.Trace }) {
		started := slices.MinFunc(events, func(a, b event) int { return a.Time.Compare(b.Time) }).Time
		if started.Before(n.window.Since) || !started.Before(n.window.Until) {
			continue
		}
		types := groupBy(events, func(e event) string { return string(e.Type) })
		rates[trace] = float64(n.failures[events[0].Tenant+"/"+events[0].Trace]) / float64(len(events))
		blocks[trace] = float64(len(types["policy.blocked"]))
		for _, op := range n.operations {
			if op.end.Tenant+op.end.Trace == trace {
				latencies[trace] = max(latencies[trace], op.ms)
			}
		}
	}
	return map[string]map[string]float64{"error_rate": rates, "policy_blocked_count": blocks, "latency_max_ms": latencies}
}

func (n *naive) checkAnomalies() {
	const threshold = 0.7
	got := ask[analytics.Anomalies](n, "/analytics/anomalies?threshold=0.7&"+n.query)
	want, flagged := map[string]float64{}, map[string]float64{}
	for metric, values := range n.measures() {
		require.Len(n.t, values, got.Baselines[metric].SampleSize)
		if len(values) < 3 {
			continue
		}
		median := middle(slices.Collect(maps.Values(values)))
		var deviations []float64
		var sum float64
		for _, value := range values {
			deviations, sum = append(deviations, math.Abs(value-median)), sum+math.Abs(value-median)
		}
		scale := 1.4826 * middle(deviations)
		if scale == 0 {
			scale = 1.2533 * sum / float64(len(values))
		}
		for trace, value := range values {
			if score := (value - median) / scale; score >= threshold {
				want[trace+metric] = score
			}
		}
	}
	for _, anomaly := range got.Anomalies {
		for _, flag := range anomaly.Flags {
			flagged[anomaly.TenantID+anomaly.TraceID+flag.Metric] = flag.Score
		}
	}
	require.InDeltaMapValues(n.t, want, flagged, 1e-9)
	require.True(n.t, slices.IsSortedFunc(got.Anomalies, func(a, b analytics.Anomaly) int { return cmp.Compare(b.MaxScore, a.MaxScore) }))
}
