// Package ingestapi takes events from agents, and answers only once Kafka has them.
//
// A request goes through events.go, body.go, admit.go, redact.go, limits.go and publish.go in that order.
// OTLP comes in by otlp_http.go or otlp_grpc.go, and otlp.go brings it to redact.go. otlp_signals.go has what differs
// between spans and log records. Scores have a shorter way of their own, in scores.go and scores_admit.go.
// langfuse.go leads the requests of Langfuse's SDKs to both.
package ingestapi

import (
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/payloadschema"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/lag"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/dedupe"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/quota"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/ratelimit"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/groupcommit"
)

// Options are what the service is made of.
type Options struct {
	Config   config.Config
	Guards   *guard.Guards
	Keys     *auth.Keyring
	Redis    *redis.Conn
	EventLog *eventlog.Log
	// Store is asked only about projects that have a quota and about an import's pace, and may be down.
	Store   *store.Store
	Metrics prometheus.Registerer
}

// Service serves the write routes.
type Service struct {
	Options
	schemas *payloadschema.Set
	// A body waits in bodies, is decompressed within decoding, and is worked on within budget.
	bodies           httpapi.Spooler
	decoding, budget *httpapi.Budget
	limiter          *ratelimit.Limiter
	eventLimiter     *ratelimit.Limiter
	quotas           *quota.Meter
	filter           *dedupe.Filter
	batches          *groupcommit.Group[*submission]
	pacer            *lag.Pacer
	metrics          *metrics
}

// New fails if the operator's payload schemas cannot be loaded.
func New(o Options) (*Service, error) {
	schemas, err := payloadschema.Load(o.Config.PayloadSchemaDir)
	if err != nil {
		return nil, fmt.Errorf("PAYLOAD_SCHEMA_DIR: %w", err)
	}
	s := &Service{
		Options:      o,
		schemas:      schemas,
		bodies:       httpapi.Spooler{Memory: httpapi.NewBudget(o.Config.MaxInflightBytes), Disk: httpapi.NewBudget(spoolBytes)},
		decoding:     newDecoderBudget(),
		budget:       httpapi.NewBudget(o.Config.MaxInflightBytes),
		limiter:      ratelimit.New(o.Redis, time.Minute),
		eventLimiter: ratelimit.New(o.Redis, time.Second),
		quotas:       quota.New(o.Redis, o.Store),
		filter:       dedupe.New(o.Redis, o.Config.DedupeTTL),
		pacer:        &lag.Pacer{Meter: lag.Meter{EventLog: o.EventLog, Store: o.Store}},
	}
	s.batches = groupcommit.New(maxBatchesInProgress, s.publishBatch)
	s.metrics = newMetrics(o.Metrics, s.budget, s.bodies)
	return s, nil
}

// Register adds the routes, but for those of RegisterScores.
func (s *Service) Register(r *httpapi.Router) {
	r.HandleVersioned(http.MethodPost, "/events", s.postEvent)
	r.HandleVersioned(http.MethodPost, "/events/batch", s.postBatch)
	r.HandleProtocol(http.MethodPost, "/v1/traces", s.exportByHTTP(traces), refuseByHTTP)
	r.HandleProtocol(http.MethodPost, "/v1/logs", s.exportByHTTP(logs), refuseByHTTP)
	r.Handle(http.MethodGet, "/api/v1/auth/validate", s.getOrganization)
	s.registerLangfuse(r)
}
