// Package stream serves events as they are stored, by server-sent events.
package stream

import (
	"net/http"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/lag"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/live"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

type routes struct {
	*api.Server
	hub      *live.Hub
	lag      *lagGauge
	draining <-chan struct{}
}

// Register adds the route. Its streams end when draining is closed.
func Register(r *httpapi.Router, server *api.Server, hub *live.Hub, draining <-chan struct{}) {
	s := routes{server, hub, &lagGauge{meter: lag.Meter{EventLog: server.EventLog, Store: server.Reads}}, draining}
	r.HandleVersioned(http.MethodGet, "/stream", s.stream)
}
