package reports

import (
	"bytes"
	"errors"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/export"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/query"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

// maxQueryBytes holds every filter at its longest.
const maxQueryBytes = 64 << 10

// queryBodies bounds the bodies that are on their way in.
var queryBodies = httpapi.NewBudget(16 << 20)

// queryJSON takes dates too for its window, as parameters do.
type queryJSON struct {
	aep.Query
	Since  string `json:"since"`
	Until  string `json:"until"`
	Format string `json:"format"`
}

// postQuery reads the body once, though the rest may be run again for want of memory.
func (s routes) postQuery(c *gin.Context) error {
	if _, err := s.Reader(c); err != nil {
		return err
	}
	data, release, err := queryBodies.ReadBody(c, maxQueryBytes)
	if err != nil {
		return err
	}
	defer release()
	var body *queryJSON
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &body, json.RejectUnknownMembers(true)); err != nil || body == nil {
		return unreadableQuery(err)
	}
	return s.Read(func(c *gin.Context, p *api.Params) error { return s.answer(c, p, *body) })(c)
}

func unreadableQuery(err error) error {
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok || semantic.JSONPointer == "" {
		return httpapi.BadRequest(`The body must be a JSON object, such as {"of":"steps","measures":["cost_usd"],"group_by":["model"]}.`)
	}
	path := strings.ReplaceAll(strings.TrimPrefix(string(semantic.JSONPointer), "/"), "/", ".")
	if !errors.Is(err, json.ErrUnknownName) {
		return httpapi.BadRequest(path + " has a value of the wrong type.")
	}
	known := []string{"of", "measures", "group_by", "filters", "only", "since", "until", "bucket", "time_zone", "order_by", "order", "limit", "format"}
	if semantic.JSONPointer.Parent() != "" {
		known = nil
		for field := range new(aep.Filter).Fields() {
			known = append(known, field.Name)
		}
	}
	return httpapi.BadRequest(path + " is not known. In its place may stand " + strings.Join(known, ", ") + ".")
}

func (s routes) answer(c *gin.Context, p *api.Params, body queryJSON) error {
	zone := readZone(p, body.TimeZone)
	q := body.Query
	q.Since, q.Until = p.ParseInstant("since", body.Since, zone, time.Time{}), p.ParseInstant("until", body.Until, zone, time.Time{})
	plan, err := query.Compile(q)
	if err != nil {
		p.Refuse("%s.", err)
	}
	if body.Format != "" && body.Format != "json" && body.Format != "csv" {
		p.Refuse("format must be json or csv.")
	}
	asCSV := p.Format("json", "csv") == "csv" || body.Format == "csv" || c.GetHeader("Accept") == "text/csv"
	upToDate, err := s.BeginReport(c, p)
	if err != nil {
		return err
	}
	result, err := s.Queries.Run(c.Request.Context(), p.Tenant, plan)
	if err != nil {
		return api.StoreFailure(err)
	}
	if asCSV {
		c.Header("Content-Disposition", api.Attachment("query", ".csv"))
		return s.Send(c, csvContentType, func(b *api.Body) error { writeQueryCSV(b, plan, result); return nil })
	}
	return s.Send(c, api.JSONContentType, func(b *api.Body) error { writeQueryJSON(b, plan, result, upToDate); return nil })
}

func readZone(p *api.Params, name string) *time.Location {
	zone, err := query.Zone(name)
	if err != nil {
		p.Refuse("%s.", err)
		return time.UTC
	}
	return zone
}

// textsOf returns a row's bucket, if it has one, and its keys.
func textsOf(plan *query.Plan, row query.Row) []string {
	if plan.Bucket == "" {
		return row.Keys
	}
	return append([]string{row.Bucket.Format(time.RFC3339)}, row.Keys...)
}

func writeQueryJSON(b *api.Body, plan *query.Plan, result query.Result, upToDate bool) {
	columns := plan.Columns()
	b.Text(`{`)
	b.Members(struct {
		Columns   []string `json:"columns"`
		Truncated bool     `json:"truncated"`
		UpToDate  bool     `json:"up_to_date"`
	}{columns, result.Truncated, upToDate})
	b.Text(`,"rows":[`)
	for n, row := range result.Rows {
		values := store.Column(textsOf(plan, row), func(text string) any { return api.OrNull(text) })
		for _, value := range row.Values {
			values = append(values, value)
		}
		b.Comma(n)
		b.Text(`{`)
		for i, name := range columns {
			b.Comma(i)
			b.Members(map[string]any{name: values[i]})
		}
		b.Text(`}`)
	}
	b.Text(`]}`)
}

// writeQueryCSV does not guard numbers as it does texts, so that one below zero stays a number.
func writeQueryCSV(b *api.Body, plan *query.Plan, result query.Result) {
	writeRow(b, plan.Columns()...)
	for _, row := range result.Rows {
		cells := append(store.Column(textsOf(plan, row), export.CSVCell), store.Column(row.Values, numberCell)...)
		b.Text(strings.Join(cells, ",") + "\r\n")
	}
}
