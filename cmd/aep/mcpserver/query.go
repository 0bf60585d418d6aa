package mcpserver

import (
	"cmp"
	"context"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/instant"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

const queryDescription = `Count and sum over many runs: cost, tokens, failure rates, latency and scores, by any field and by time. ` +
	`For what cost most this week, use of=steps, measures=[cost_usd], group_by=[model] (or agent), since=7d; for who, of=workflows and group_by=[user_id]. ` +
	`The first line names the columns. A row's runs are those of list_runs with its fields as arguments.`

const defaultRows = 30

type queryInput struct {
	Of       string   `json:"of,omitempty" jsonschema:"workflows (runs; the default), steps (model calls, tool calls and tasks), scores or blocks"`
	Measures []string `json:"measures,omitempty" jsonschema:"count (the default), cost_usd, total_tokens, input_tokens, output_tokens, failed_count, failure_rate, error_count, duration_ms_p50, duration_ms_p95, first_token_ms_p95; of scores, count and mean"`
	GroupBy  []string `json:"group_by,omitempty" jsonschema:"name, status, environment, release, user_id, conversation_id, tag, trace_id, agent, model, tool or failure; of steps and scores, name is their own"`
	period
	Bucket   string `json:"bucket,omitempty" jsonschema:"for a trend: hour, day, week, month, or such as 15m"`
	TimeZone string `json:"time_zone,omitempty" jsonschema:"an IANA name, for buckets and dates; UTC unless set"`
	OrderBy  string `json:"order_by,omitempty" jsonschema:"a column; by default the bucket, or else the first measure, highest first"`
	Order    string `json:"order,omitempty" jsonschema:"asc or desc"`
	Limit    int    `json:"limit,omitempty" jsonschema:"how many rows; 30 unless set"`
	aep.Filter
}

func (t tools) query(ctx context.Context, in queryInput, p *page) (err error) {
	q := aep.Query{
		Of: in.Of, Measures: in.Measures, GroupBy: in.GroupBy, Filters: in.Filter,
		Bucket: in.Bucket, TimeZone: in.TimeZone, OrderBy: in.OrderBy, Order: in.Order, Limit: cmp.Or(in.Limit, defaultRows),
	}
	q.Since, q.Until, err = instant.Window(in.Since, in.Until, in.TimeZone)
	if err != nil {
		return err
	}
	result, err := t.client.Query(ctx, q)
	if err != nil || len(result.Rows) == 0 {
		return err
	}
	p.add(result.Columns)
	for _, row := range result.Rows {
		cells := make([]any, len(result.Columns))
		for i, column := range result.Columns {
			cells[i] = row[column]
		}
		if fits := p.add(cells); !fits {
			result.Truncated = true
			break
		}
	}
	if result.Truncated {
		p.notef("There are more rows. Raise limit, narrow the query, or turn its order round.")
	}
	if !result.UpToDate {
		p.notef("Some runs are still to be counted.")
	}
	return nil
}
