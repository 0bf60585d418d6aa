package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"net/http"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/instant"
	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func (a *app) queryCommand() *cobra.Command {
	var q aep.Query
	var since, until string
	var asCSV bool
	cmd := &cobra.Command{
		Use: "query", Short: "Count and sum runs, steps or scores, by any field and by time", Args: takes(),
		Example: "  aep query --of steps --measures cost_usd,calls --by model --since 7d\n" +
			"  aep query --measures count,failure_rate --by release --environment production\n" +
			"  aep query --measures cost_usd --bucket day --time-zone Europe/Berlin --csv",
	}
	flags := cmd.Flags()
	choiceFlag(cmd, &q.Of, "of", []string{"workflows", "steps", "scores", "blocks"}, "workflows (the default), steps, scores or blocks")
	flags.StringSliceVar((*[]string)(&q.Measures), "measures", nil, "`names` such as count (the default), cost_usd, total_tokens, failure_rate, duration_ms_p95 or mean")
	flags.StringSliceVar((*[]string)(&q.GroupBy), "by", nil, "`fields` such as name, release, user_id, agent, model, tool or failure")
	flags.StringToStringVar(&q.Only, "only", nil, "keep what has a `field=value`, as tool=search does the calls to that tool")
	flags.StringVar(&since, "since", "", sinceUsage)
	flags.StringVar(&until, "until", "", untilUsage)
	flags.StringVar(&q.Bucket, "bucket", "", "a row for each `length` of time: hour, day, week, month, or such as 15m")
	flags.StringVar(&q.TimeZone, "time-zone", "UTC", "the IANA `name` of the zone of buckets and dates")
	flags.StringVar(&q.OrderBy, "order-by", "", "a `column`; by default the bucket, or else the first measure")
	choiceFlag(cmd, &q.Order, "order", []string{"asc", "desc"}, "asc or desc")
	flags.IntVar(&q.Limit, "limit", aep.DefaultQueryLimit, "at most `N` rows")
	flags.BoolVar(&asCSV, "csv", false, "print CSV")
	markFilters(cmd, "since", "until")
	filterFlags(cmd, &q.Filters)
	cmd.RunE = a.run(func(ctx context.Context, _ []string) (err error) {
		q.Since, q.Until, err = instant.Window(since, until, q.TimeZone)
		if err != nil {
			return usageError(cmd, err)
		}
		if asCSV {
			return a.printQueryCSV(ctx, q)
		}
		return showReply(ctx, a, call{method: http.MethodPost, path: "/query", body: q}, a.showRows)
	})
	return cmd
}

func (a *app) printQueryCSV(ctx context.Context, q aep.Query) error {
	client, err := a.client()
	if err != nil {
		return err
	}
	table, err := client.QueryCSV(ctx, q)
	if err != nil {
		return err
	}
	if err := a.out.Copy(bytes.NewReader(table)); err != nil {
		return err
	}
	// Unlike JSON, CSV has no place to say that it was cut.
	lines, err := csv.NewReader(bytes.NewReader(table)).ReadAll()
	if len(lines) > cmp.Or(q.Limit, aep.DefaultQueryLimit) {
		a.note("There may be more rows; raise --limit to see them.")
	}
	return err
}

func (a *app) showRows(result aep.QueryResult) {
	table := a.out.Table(strings.Fields(strings.ToUpper(strings.Join(result.Columns, " ")))...)
	for _, row := range result.Rows {
		cells := make([]terminal.Span, len(result.Columns))
		for i, column := range result.Columns {
			switch value := row[column].(type) {
			case string:
				cells[i] = plain(value)
			case float64:
				cells[i] = plain(a.showMeasure(column, value))
			default:
				cells[i] = dim("-")
			}
		}
		table.Row(cells...)
	}
	table.End()
	switch {
	case len(result.Rows) == 0:
		a.note("Nothing matches.")
	case result.Truncated:
		a.note("There are more rows; raise --limit to see them.")
	}
	if !result.UpToDate {
		a.note("The latest events are not all counted yet.")
	}
}

// showMeasure gives a pipe the plain number.
func (a *app) showMeasure(name string, value float64) string {
	switch {
	case !a.out.IsTerminal():
		return strconv.FormatFloat(value, 'f', -1, 64)
	case strings.HasPrefix(name, "cost"):
		return dollars(&value, 0)
	case name == "failure_rate":
		return strconv.FormatFloat(100*value, 'f', 1, 64) + "%"
	case strings.Contains(name, "_ms"):
		return took(value)
	case value == float64(int64(value)):
		return terminal.Number(int64(value))
	}
	return strconv.FormatFloat(value, 'f', 3, 64)
}
