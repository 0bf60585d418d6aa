package reports

import (
	"strconv"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/export"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/reports/analytics"
)

func writePerformanceCSV(b *api.Body, p *analytics.Performance) {
	b.Text("kind,op_type,name,source,session_id,trace_id,status,duration_ms,started_at,ended_at\r\n")
	for _, op := range p.Slowest {
		writeRow(b, op.Kind, op.Type, textCell(op.Name), op.Source, op.SessionID, op.TraceID, op.Status, numberCell(&op.DurationMS), op.StartedAt, op.EndedAt)
	}
}

func writeBlocksCSV(b *api.Body, blocks *analytics.Blocks) {
	b.Text("id,time,source,session_id,trace_id,agent_role,policy,reason,action_blocked\r\n")
	for _, e := range blocks.Recent {
		writeRow(b, e.ID, e.Time, e.Source, e.SessionID, e.TraceID, textCell(e.Role), textCell(e.Policy), textCell(e.Reason), textCell(e.Action))
	}
}

func writeAnomaliesCSV(b *api.Body, anomalies *analytics.Anomalies) {
	b.Text("trace_id,max_score,severity,flags,error_rate,policy_blocked_count,latency_max_ms\r\n")
	for _, a := range anomalies.Anomalies {
		var flags []string
		for _, flag := range a.Flags {
			flags = append(flags, flag.Metric)
		}
		writeRow(b, a.TraceID, numberCell(&a.MaxScore), a.Severity, strings.Join(flags, " "),
			numberCell(a.Metrics["error_rate"]), numberCell(a.Metrics["policy_blocked_count"]), numberCell(a.Metrics["latency_max_ms"]))
	}
}

func writeUsageCSV(b *api.Body, u *analytics.Usage) {
	b.Text("group,key,calls,input_tokens,output_tokens,cache_read_tokens,cache_write_tokens,reasoning_tokens,unpriced_calls,cost_usd\r\n")
	row := func(group, key string, t usage.Total) {
		cells := []string{group, key}
		for _, n := range []int64{t.Calls, t.Input, t.Output, t.CacheRead, t.CacheWrite, t.Reasoning, t.Unpriced} {
			cells = append(cells, strconv.FormatInt(n, 10))
		}
		writeRow(b, append(cells, numberCell(t.USD))...)
	}
	for _, g := range u.ByModel {
		row("model", g.Key, g.Total)
	}
	for _, g := range u.ByAgent {
		row("agent", g.Key, g.Total)
	}
	for _, d := range u.ByDay {
		row("day", d.Date, d.Total)
	}
}

func writeRow(b *api.Body, cells ...string) {
	for i, cell := range cells {
		b.Comma(i)
		b.Text(export.CSVCell(cell))
	}
	b.Text("\r\n")
}

func textCell[T ~string](text *T) string {
	if text == nil {
		return ""
	}
	return string(*text)
}

func numberCell(n *float64) string {
	if n == nil {
		return ""
	}
	return strconv.FormatFloat(*n, 'f', -1, 64)
}
