// Package queryapi is the read side of the HTTP API. Each folder below it serves a group of routes.
package queryapi

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/live"
	"github.com/aep-pipeline/aep-pipeline/pkg/retention"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/admin"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/openapi"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/people"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/reports"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/runs"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/scoring"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/stream"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/web"
)

// Options are the parts that the service works with.
type Options struct {
	Config   config.Config
	Store    *store.Store
	Redis    *redis.Conn
	Keys     *auth.Keyring
	Guards   *guard.Guards
	EventLog *eventlog.Log
	Eraser   *retention.Eraser
	Live     *live.Hub
	Log      *slog.Logger
	Metrics  prometheus.Registerer
	// Replica, if set, answers the reads of events, summaries and reports in place of Store.
	Replica *store.Store
	// Prices are the built-in ones unless set.
	Prices *usage.Prices
	// WriteTimeout is how long a client may leave a reply unread. It is 30 s unless set.
	WriteTimeout time.Duration
}

// Service answers the routes.
type Service struct {
	Options
	draining chan struct{}
}

// New returns a service. It starts nothing and connects to nothing.
func New(o Options) *Service { return &Service{Options: o, draining: make(chan struct{})} }

// Register adds the routes.
func (s *Service) Register(r *httpapi.Router) {
	server := api.New(api.Parts{
		Config: s.Config, Store: s.Store, Replica: s.Replica, Redis: s.Redis, Keys: s.Keys, Guards: s.Guards, EventLog: s.EventLog, Log: s.Log,
		Prices: cmp.Or(s.Prices, usage.BuiltInPrices()), WriteTimeout: s.WriteTimeout,
	})
	runs.Register(r, server)
	scoring.Register(r, server)
	reports.Register(r, server, s.Metrics)
	stream.Register(r, server, s.Live, s.draining)
	admin.Register(r, server, s.Eraser)
	people.Register(r, server)
	r.HandleVersioned(http.MethodGet, "/whoami", server.WhoAmI)
	web.Register(r)
	openapi.Register(r)
	openapi.RestrictQueries(r, s.Guards)
}

// RecheckPeople keeps sessions in step with the sign-in provider until ctx ends.
func (s *Service) RecheckPeople(ctx context.Context) error {
	return people.Recheck(ctx, s.Config, s.Store, s.Keys, s.Log)
}

// EndStreams closes every stream, so that the pod can drain.
func (s *Service) EndStreams() { close(s.draining) }
