// Package queryapi owns the read side of the HTTP API: sessions, workflows,
// metrics, the live stream, the dashboard and the admin routes.
package queryapi

import (
	"cmp"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/lag"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/live"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/readwait"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/outbox"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
)

// Options are the parts that the service works with.
type Options struct {
	Config   config.Config
	Store    *store.Store
	Redis    *redis.Conn
	Keys     *auth.Keyring
	Guards   *guard.Guards
	EventLog *eventlog.Log
	Live     *live.Hub
	Log      *slog.Logger
	Metrics  prometheus.Registerer
	// Prices are the built-in ones unless set.
	Prices *usage.Prices
	// WriteTimeout is how long a client may leave a reply unread. It is 30 s unless set.
	WriteTimeout time.Duration
}

// Service answers the routes.
type Service struct {
	Options
	outbox    *outbox.Outbox
	settings  *settings.Store
	budget    *readBudget
	coalescer *coalescer
	writes    readwait.Waiter
	depths    *depths
	lag       *lagGauge
	draining  chan struct{}
}

// New returns a service. It starts nothing and connects to nothing.
func New(o Options) *Service {
	o.WriteTimeout = cmp.Or(o.WriteTimeout, defaultWriteTimeout)
	o.Prices = cmp.Or(o.Prices, usage.BuiltInPrices())
	o.Metrics.MustRegister(storedGauges{o.Store})
	return &Service{
		Options:   o,
		outbox:    outbox.New(o.Store),
		settings:  settings.New(o.Store),
		budget:    newReadBudget(cmp.Or(o.Config.MaxReadBytes, config.DefaultReadBytes)),
		coalescer: &coalescer{next: map[workKey]*round{}},
		writes:    readwait.Waiter{Redis: o.Redis, Store: o.Store, EventLog: o.EventLog},
		depths:    &depths{store: o.Store, log: o.Log, tenants: map[string]*depth{}},
		lag:       &lagGauge{meter: lag.Meter{EventLog: o.EventLog, Store: o.Store}},
		draining:  make(chan struct{}),
	}
}

// Register adds the routes.
func (s *Service) Register(r *httpapi.Router) {
	s.restrictQueries(r)
	r.HandleVersioned(http.MethodGet, "/sessions", s.read(s.listSessions))
	r.HandleVersioned(http.MethodGet, "/sessions/:sessionId", s.read(s.getSession))
	r.HandleVersioned(http.MethodGet, "/sessions/:sessionId/events", s.read(s.listEvents))
	r.HandleVersioned(http.MethodGet, "/sessions/:sessionId/tree", s.read(s.getTree))
	r.HandleVersioned(http.MethodGet, "/sessions/:sessionId/export", s.read(s.exportEvents))
	r.HandleVersioned(http.MethodGet, "/sessions/:sessionId/outline", s.read(s.getSessionOutline))
	r.HandleVersioned(http.MethodGet, "/stored-events/:eventId", s.read(s.getEvent))
	r.HandleVersioned(http.MethodGet, "/workflows", s.read(s.listWorkflows))
	r.HandleVersioned(http.MethodGet, "/workflows/:traceId", s.read(s.getWorkflow))
	r.HandleVersioned(http.MethodGet, "/workflows/:traceId/graph", s.read(s.getGraph))
	r.HandleVersioned(http.MethodGet, "/workflows/:traceId/outline", s.read(s.getWorkflowOutline))
	r.HandleVersioned(http.MethodGet, "/search", s.read(s.search))
	r.HandleVersioned(http.MethodGet, "/activity", s.read(s.getActivity))
	s.registerUsage(r)
	s.registerWebhooks(r)
	s.registerAnalytics(r)
	s.registerArchives(r)
	r.HandleVersioned(http.MethodGet, "/metrics", s.read(s.getMetrics))
	r.HandleVersioned(http.MethodGet, "/rejections", s.read(s.listRejections))
	r.HandleVersioned(http.MethodGet, "/stream", s.stream)
	r.HandleVersioned(http.MethodGet, "/tenants", s.read(s.listTenants))
	r.HandleVersioned(http.MethodGet, "/whoami", s.whoAmI)
	registerDashboard(r)

	r.Handle(http.MethodPost, "/admin/keys", s.admin(s.createKey))
	r.Handle(http.MethodGet, "/admin/keys", s.admin(s.listKeys))
	r.Handle(http.MethodDelete, "/admin/keys/:id", s.admin(s.revokeKey))
	r.Handle(http.MethodGet, "/admin/dead-letters", s.admin(s.listDeadLetters))
	r.Handle(http.MethodPost, "/admin/dead-letters/replay", s.admin(s.replayDeadLetters))
}
