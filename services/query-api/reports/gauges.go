package reports

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
)

// storedGauges reads its values when it is scraped, and has none while Postgres is down.
type storedGauges struct{ store *reports.Store }

var (
	sessionsGauge  = prometheus.NewDesc("aep_stored_sessions", "Sessions stored, of all tenants.", nil, nil)
	workflowsGauge = prometheus.NewDesc("aep_stored_workflows", "Workflows stored, of all tenants.", nil, nil)
)

func (storedGauges) Describe(descs chan<- *prometheus.Desc) {
	descs <- sessionsGauge
	descs <- workflowsGauge
}

func (g storedGauges) Collect(metrics chan<- prometheus.Metric) {
	if totals, err := g.store.Totals(context.Background(), record.AllTenants); err == nil {
		metrics <- prometheus.MustNewConstMetric(sessionsGauge, prometheus.GaugeValue, float64(totals.Sessions))
		metrics <- prometheus.MustNewConstMetric(workflowsGauge, prometheus.GaugeValue, float64(totals.Workflows))
	}
}
