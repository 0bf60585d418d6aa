package mcpserver

import (
	"context"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

type listAlertsInput struct {
	ID   string `json:"id,omitempty"`
	Skip int    `json:"skip,omitempty" jsonschema:"how many to leave out, to go on from an earlier reply"`
}

func (t tools) listAlerts(ctx context.Context, in listAlertsInput, p *page) error {
	if in.ID != "" {
		notices, err := t.client.AlertHistory(ctx, in.ID)
		if err != nil {
			return err
		}
		return fill(p, in.Skip, each(notices), whole)
	}
	alerts, err := t.client.Alerts(ctx)
	if err != nil {
		return err
	}
	// Those that are firing must not be left off the page.
	var firing, rest []aep.Alert
	for _, a := range alerts {
		if a.State == aep.AlertFiring {
			firing = append(firing, a)
		} else {
			rest = append(rest, a)
		}
	}
	return fill(p, in.Skip, each(append(firing, rest...)), whole)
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
