package queryapi

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/reports/analytics"
)

const maxThreshold = 1e6

func (s *Service) registerAnalytics(r *httpapi.Router) {
	r.HandleVersioned(http.MethodGet, "/workflows/:traceId/explain", s.read(s.getExplanation))
	r.HandleVersioned(http.MethodGet, "/analytics/performance", s.read(s.getPerformance))
	r.HandleVersioned(http.MethodGet, "/analytics/policy-blocked", s.read(s.getBlocks))
	r.HandleVersioned(http.MethodGet, "/analytics/anomalies", s.read(s.getAnomalies))
	r.HandleVersioned(http.MethodGet, "/analytics/usage", s.read(s.getUsage))
}

// report is how one analytics route is read and written.
type report[T any] struct {
	name  string
	limit int
	// exact says that the window is not widened to whole hours.
	exact bool
	read  func(context.Context, *store.Store, analytics.Query) (T, error)
	csv   func(*body, T)
}

func (s *Service) getPerformance(c *gin.Context, p *params) error {
	return report[*analytics.Performance]{name: "performance", limit: 20, read: analytics.ReadPerformance, csv: writePerformanceCSV}.serve(s, c, p)
}

func (s *Service) getBlocks(c *gin.Context, p *params) error {
	return report[*analytics.Blocks]{name: "policy-blocked", limit: 20, read: analytics.ReadBlocks, csv: writeBlocksCSV}.serve(s, c, p)
}

func (s *Service) getAnomalies(c *gin.Context, p *params) error {
	threshold := p.threshold()
	read := func(ctx context.Context, st *store.Store, q analytics.Query) (*analytics.Anomalies, error) {
		return analytics.ReadAnomalies(ctx, st, q, threshold)
	}
	return report[*analytics.Anomalies]{name: "anomalies", limit: 50, exact: true, read: read, csv: writeAnomaliesCSV}.serve(s, c, p)
}

func (s *Service) getUsage(c *gin.Context, p *params) error {
	read := func(ctx context.Context, st *store.Store, q analytics.Query) (*analytics.Usage, error) {
		return analytics.ReadUsage(ctx, st, q, s.Prices)
	}
	return report[*analytics.Usage]{name: "usage", read: read, csv: writeUsageCSV}.serve(s, c, p)
}

func (p *params) threshold() float64 {
	if !p.given("threshold") {
		return analytics.DefaultThreshold
	}
	threshold, err := strconv.ParseFloat(strings.TrimSpace(httpapi.Query(p.c, "threshold")), 64)
	if valid := err == nil && threshold > 0 && threshold <= maxThreshold; !valid {
		p.refuse("threshold must be a number above 0 and at most %.0f, such as 3.5.", maxThreshold)
	}
	return threshold
}

func (r report[T]) serve(s *Service, c *gin.Context, p *params) error {
	q := analytics.Query{
		Tenant: p.tenant, Window: p.window(), Limit: p.limit(r.limit, maxLimit),
		NameTenant: p.tenant != record.AllTenants && httpapi.Query(c, "tenant") == p.tenant,
	}
	format := p.format("json", "csv")
	if q.Window.Since.After(q.Window.Until) {
		p.refuse("since must not be later than until.")
	}
	upToDate, err := s.beginDigested(c, p)
	if err != nil {
		return err
	}
	result, err := coalesce(s, c, p, func(ctx context.Context) (T, error) { return r.read(ctx, s.Store, q) })
	if err != nil {
		return err
	}
	if format == "csv" {
		c.Header("Content-Disposition", attachment(r.name, ".csv"))
		return s.send(c, "text/csv; charset=utf-8", func(b *body) error { r.csv(b, result); return nil })
	}
	covered := q.Window
	if !r.exact {
		covered = analytics.WholeHours(covered)
	}
	return s.send(c, jsonContentType, func(b *body) error {
		b.text(`{`)
		b.members(result)
		b.text(`,`)
		b.members(struct {
			UpToDate    bool       `json:"up_to_date"`
			Covered     windowJSON `json:"covered"`
			GeneratedAt string     `json:"generated_at"`
			Window      windowJSON `json:"window"`
		}{
			upToDate, windowJSON{bound(covered.Since, store.AllTime.Since), bound(covered.Until, store.AllTime.Until)},
			eventjson.Timestamp(time.Now()), windowJSON{orNull(httpapi.Query(c, "since")), orNull(httpapi.Query(c, "until"))},
		})
		b.text(`}`)
		return nil
	})
}

func bound(t, unset time.Time) *string {
	if t.Equal(unset) {
		return nil
	}
	return new(t.UTC().Format(time.RFC3339Nano))
}

// activityTags returns the filters by which the groups of analytics lead to their workflows.
func (p *params) activityTags() (tags []digest.Tag) {
	oneOf(p, digest.TagBlocked, []string{"true"})
	for _, name := range digest.ActivityTags {
		if value := p.id(name); value != "" {
			tags = append(tags, digest.Tag{Name: name, Value: value})
		}
	}
	return tags
}
