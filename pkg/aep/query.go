package aep

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
)

// DefaultQueryLimit is the most rows that a Query with no Limit gets.
const DefaultQueryLimit = 1000

// Query asks for figures over many runs, steps, scores or policy blocks. The server's error for an unknown measure or field lists the known ones.
type Query struct {
	// Of is "workflows", which is the default, "steps", "scores" or "blocks".
	Of string `json:"of,omitempty"`
	// Measures are such as count, which is the default, cost_usd, failure_rate and duration_ms_p95.
	Measures Texts `json:"measures,omitempty"`
	// GroupBy has fields, such as model, user_id and release.
	GroupBy Texts `json:"group_by,omitempty"`
	// Filters chooses runs. Only then keeps what has these values of fields, such as the steps of one tool.
	Filters Filter            `json:"filters,omitzero"`
	Only    map[string]string `json:"only,omitempty"`
	// Since and Until bound the start of a run, the end of a step, or the time of a score or a block. Until is exclusive.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Bucket is minute, hour, day, week, month, or a length that divides a day, such as 15m. It goes by the clock of TimeZone, or UTC.
	Bucket   string `json:"bucket,omitempty"`
	TimeZone string `json:"time_zone,omitempty"`
	// OrderBy is one of the columns, and Order "asc" or "desc". By default rows go by time, and then by the first measure, highest first.
	OrderBy string `json:"order_by,omitempty"`
	Order   string `json:"order,omitempty"`
	// Limit is DefaultQueryLimit unless set, and at most 10,000.
	Limit int `json:"limit,omitzero"`
}

// QueryResult is the answer to a Query.
type QueryResult struct {
	// Columns are the keys of each row: the bucket, the fields, and the measures.
	Columns []string `json:"columns"`
	// Rows have a string for a bucket or a field, a float64 for a measure, and nil where there is no value.
	Rows []map[string]any `json:"rows"`
	// Truncated says that there are more rows than the limit.
	Truncated bool `json:"truncated"`
	// UpToDate is false while some runs are still to be read again, as after an upgrade or an erasure.
	UpToDate bool `json:"up_to_date"`
}

// Query answers a query.
func (c *Client) Query(ctx context.Context, q Query) (QueryResult, error) {
	return getJSON[QueryResult](ctx, c, q.request("json"))
}

// QueryCSV is Query for a spreadsheet. No text in it can be taken for a formula.
func (c *Client) QueryCSV(ctx context.Context, q Query) ([]byte, error) {
	table, _, err := c.fetch(ctx, q.request("csv"))
	return table, err
}

func (q Query) request(format string) request {
	body, err := json.Marshal(q)
	return request{method: http.MethodPost, path: "/query", query: url.Values{"format": {format}}, body: body, contentType: "application/json", invalid: err}
}
