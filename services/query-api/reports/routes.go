// Package reports serves what is counted over many runs.
package reports

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

type routes struct {
	*api.Server
	depths *depths
}

// Register adds the routes, and the gauges of what is stored.
func Register(r *httpapi.Router, server *api.Server, metrics prometheus.Registerer) {
	metrics.MustRegister(storedGauges{server.Reports})
	s := routes{server, &depths{store: server.Reads, log: server.Log, tenants: map[string]*depth{}}}
	r.HandleVersioned(http.MethodGet, "/activity", s.Read(s.getActivity))
	r.HandleVersioned(http.MethodGet, "/analytics/anomalies", s.Read(s.getAnomalies))
	r.HandleVersioned(http.MethodGet, "/analytics/performance", s.Read(s.getPerformance))
	r.HandleVersioned(http.MethodGet, "/analytics/policy-blocked", s.Read(s.getBlocks))
	r.HandleVersioned(http.MethodGet, "/analytics/usage", s.Read(s.getUsage))
	r.HandleVersioned(http.MethodGet, "/failures", s.Read(s.listFailures))
	r.HandleVersioned(http.MethodGet, "/failures/:id", s.Read(s.getFailure))
	r.HandleVersioned(http.MethodGet, "/metrics", s.Read(s.getMetrics))
	r.HandleVersioned(http.MethodPost, "/query", s.postQuery)
	r.HandleVersioned(http.MethodGet, "/rejections", s.Read(s.listRejections))
	r.HandleVersioned(http.MethodGet, "/tenants", s.Read(s.listTenants))
	r.HandleVersioned(http.MethodGet, "/workloads", s.Read(s.listWorkloads))
	r.HandleVersioned(http.MethodGet, "/workloads/:logicId", s.Read(s.getWorkload))
}
