package reports

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/reports/analytics"
)

const maxThreshold = 1e6

const csvContentType = "text/csv; charset=utf-8"

// report is how one analytics route is read and written.
type report[T any] struct {
	name  string
	limit int
	// exact says that the window is not widened to whole hours.
	exact bool
	read  func(context.Context, analytics.Stores, analytics.Query) (T, error)
	csv   func(*api.Body, T)
}

func (s routes) getPerformance(c *gin.Context, p *api.Params) error {
	return report[*analytics.Performance]{name: "performance", limit: 20, read: analytics.ReadPerformance, csv: writePerformanceCSV}.serve(s, c, p)
}

func (s routes) getBlocks(c *gin.Context, p *api.Params) error {
	return report[*analytics.Blocks]{name: "policy-blocked", limit: 20, read: analytics.ReadBlocks, csv: writeBlocksCSV}.serve(s, c, p)
}

func (s routes) getAnomalies(c *gin.Context, p *api.Params) error {
	threshold := readThreshold(p)
	read := func(ctx context.Context, st analytics.Stores, q analytics.Query) (*analytics.Anomalies, error) {
		return analytics.ReadAnomalies(ctx, st, q, threshold)
	}
	return report[*analytics.Anomalies]{name: "anomalies", limit: 50, exact: true, read: read, csv: writeAnomaliesCSV}.serve(s, c, p)
}

func (s routes) getUsage(c *gin.Context, p *api.Params) error {
	return report[*analytics.Usage]{name: "usage", read: analytics.ReadUsage, csv: writeUsageCSV}.serve(s, c, p)
}

func readThreshold(p *api.Params) float64 {
	if !p.Given("threshold") {
		return analytics.DefaultThreshold
	}
	threshold, err := strconv.ParseFloat(strings.TrimSpace(httpapi.Query(p.Context, "threshold")), 64)
	if valid := err == nil && threshold > 0 && threshold <= maxThreshold; !valid {
		p.Refuse("threshold must be a number above 0 and at most %.0f, such as 3.5.", maxThreshold)
	}
	return threshold
}

func (r report[T]) serve(s routes, c *gin.Context, p *api.Params) error {
	q := analytics.Query{
		Tenant: p.Tenant, Window: p.OrderedWindow(), Limit: p.Limit(r.limit, api.MaxLimit),
		NameTenant: p.Tenant != record.AllTenants && httpapi.Query(c, "tenant") == p.Tenant,
	}
	q.Runs = p.GivenFilter()
	q.Filter = p.CheckFilter(q.Runs)
	format := p.Format("json", "csv")
	upToDate, err := s.BeginReport(c, p)
	if err != nil {
		return err
	}
	stores := analytics.Stores{Queries: s.Queries, Reports: s.Reports, Summaries: s.Summaries, Prices: s.Prices}
	result, err := api.Coalesce(s.Server, c, p, func(ctx context.Context) (T, error) { return r.read(ctx, stores, q) })
	if err != nil {
		return err
	}
	covered := q.Window
	if !r.exact {
		covered = covered.Widen(time.Hour)
	}
	if format == "csv" {
		c.Header("X-AEP-Covered", interval(covered.Covered()))
		c.Header("Content-Disposition", api.Attachment(r.name, ".csv"))
		return s.Send(c, csvContentType, func(b *api.Body) error { r.csv(b, result); return nil })
	}
	return s.Send(c, api.JSONContentType, func(b *api.Body) error {
		b.Text(`{`)
		b.Members(result)
		b.Text(`,`)
		b.Members(struct {
			UpToDate    bool        `json:"up_to_date"`
			Covered     aep.Covered `json:"covered"`
			GeneratedAt string      `json:"generated_at"`
			Window      windowJSON  `json:"window"`
		}{
			upToDate, covered.Covered(),
			eventjson.Timestamp(time.Now()), windowJSON{api.OrNull(httpapi.Query(c, "since")), api.OrNull(httpapi.Query(c, "until"))},
		})
		b.Text(`}`)
		return nil
	})
}

// interval writes a time as ISO 8601 does, with .. for an open end.
func interval(covered aep.Covered) string {
	ends := []string{"..", ".."}
	for i, end := range []*time.Time{covered.Since, covered.Until} {
		if end != nil {
			ends[i] = end.Format(time.RFC3339Nano)
		}
	}
	return strings.Join(ends, "/")
}
