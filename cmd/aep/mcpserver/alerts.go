package mcpserver

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func (t tools) addAlerts(server *mcp.Server) {
	add(server, "list_alerts", "List the alert rules, with which are firing and what each last measured. Given an id, list when that one fired and cleared.", t.listAlerts)
	add(server, "preview_alert", "Say when an alert rule would have fired in the last week, to choose its limit. It stores nothing. Give one limit.", t.previewAlert)
}

type listAlertsInput struct {
	ID   string `json:"id,omitempty"`
	Skip int    `json:"skip,omitempty" jsonschema:"how many to leave out, to go on from an earlier reply"`
}

func (t tools) listAlerts(ctx context.Context, in listAlertsInput, p *page) error {
	if in.ID != "" {
		notices, err := t.client.AlertHistory(ctx, in.ID)
		return fillFrom(p, in.Skip, notices, err)
	}
	alerts, err := t.client.Alerts(ctx)
	// Those that are firing must not be left off the page.
	var firing, rest []aep.Alert
	for _, a := range alerts {
		if a.State == aep.AlertFiring {
			firing = append(firing, a)
		} else {
			rest = append(rest, a)
		}
	}
	return fillFrom(p, in.Skip, append(firing, rest...), err)
}

func fillFrom[T any](p *page, skip int, items []T, err error) error {
	if err != nil {
		return err
	}
	return fill(p, skip, func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}, func(item T) any { return item })
}

type previewAlertInput struct {
	Of         string   `json:"of,omitempty"          jsonschema:"workflows (the default), steps, scores or blocks"`
	Measure    string   `json:"measure"               jsonschema:"such as count, failure_rate (0 to 1), cost_usd or duration_ms_p95"`
	Window     string   `json:"window,omitempty"      jsonschema:"how far back each check looks; 10m by default"`
	Above      *float64 `json:"above,omitempty"`
	Below      *float64 `json:"below,omitempty"`
	AboveUsual *float64 `json:"above_usual,omitempty" jsonschema:"a multiple of the usual level"`
	BelowUsual *float64 `json:"below_usual,omitempty"`
	For        string   `json:"for,omitempty"         jsonschema:"how long the limit must stay crossed, such as 5m"`
	MinCount   int64    `json:"min_count,omitempty"   jsonschema:"how many runs, steps or scores a window must have"`
	aep.Filter
}

func (t tools) previewAlert(ctx context.Context, in previewAlertInput, p *page) error {
	const shown = 20
	preview, err := t.client.PreviewAlert(ctx, aep.AlertRule{
		Query: &aep.Query{Of: in.Of, Measures: aep.Texts{in.Measure}, Filters: in.Filter}, Window: in.Window, For: in.For, MinCount: in.MinCount,
		Above: in.Above, Below: in.Below, AboveUsual: in.AboveUsual, BelowUsual: in.BelowUsual,
	})
	p.add(struct {
		Description string       `json:"description"`
		Fired       int          `json:"fired"`
		Latest      []aep.Notice `json:"latest"`
	}{preview.Description, preview.Fired, preview.Notices[:min(len(preview.Notices), shown)]})
	return err
}
