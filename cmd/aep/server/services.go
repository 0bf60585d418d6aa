package server

import (
	"cmp"
	"context"
	"errors"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/lag"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/live"
	"github.com/aep-pipeline/aep-pipeline/pkg/retention"
	"github.com/aep-pipeline/aep-pipeline/services/consumer"
	ingestapi "github.com/aep-pipeline/aep-pipeline/services/ingest-api"
	queryapi "github.com/aep-pipeline/aep-pipeline/services/query-api"
)

// addServices also says what each needs in order to be ready: only that
// without which it could do no part of its job.
func (p *process) addServices() error {
	ready := httpapi.Checks{"schema": p.checkSchema}

	health := httpapi.Checks{"db": p.store.Ping, "kafka": p.eventLog.Check, "redis": p.checkRedis}
	eraser := retention.NewEraser(p.remover(), p.eventLog)
	otlpMetrics := ingestapi.NewMetricsSink(p.guards)

	ingest, err := p.newIngest()
	if err != nil {
		return err
	}
	if p.role.has(Ingest) {
		ingest.Register(p.router)
		p.grpcRouter = p.router.Sibling()
		ingest.RegisterGRPC(p.grpcRouter)
		otlpMetrics.RegisterGRPC(p.grpcRouter)
		ready["keys"], ready["topic"] = p.keys.Loaded, p.eventLog.Prepared
	}

	if p.role.has(Consumer) {
		service := consumer.New(consumer.Options{
			EventLog: p.eventLog, Store: p.store, Redis: p.redis, Log: p.log, Metrics: p.metrics,
			Webhooks: p.cfg.Webhooks, Secrets: p.secrets,
		})
		p.needBoth = append(p.needBoth, service.Run)
		p.needStore = append(p.needStore, service.Maintain, service.Deliver)
		ready["topic"] = p.eventLog.Prepared
	}

	if p.role.has(Query) {
		service := queryapi.New(queryapi.Options{
			Config: p.cfg, Store: p.store, Replica: p.replica, Redis: p.redis, Keys: p.keys, Guards: p.guards, EventLog: p.eventLog,
			Live: live.NewHub(p.redis, p.store, p.cfg.MaxStreams, p.cfg.MaxStreamsPerTenant),
			Log:  p.log, Metrics: p.metrics, Prices: p.store.Prices, Eraser: eraser,
		})
		service.Register(p.router)
		p.onDrain = append(p.onDrain, service.EndStreams)
		if p.cfg.OIDC.Issuer != "" {
			p.needStore = append(p.needStore, service.RecheckPeople)
		}
		ready["db"] = cmp.Or(p.replica, p.store).Ping
		if p.replica != nil {
			health["replica"] = p.replica.Ping
		}
	}

	// An Ingress cannot tell these POSTs from query-api's GETs of the same paths, so either role may get them.
	if p.role.has(Ingest | Query) {
		otlpMetrics.Register(p.router)
		ingest.RegisterScores(p.router)
	}
	if p.role.has(Consumer | Query) {
		p.needStore = append(p.needStore, eraser.Run)
		p.metrics.MustRegister(lag.Meter{EventLog: p.eventLog, Store: p.store})
	}
	// A missing permission is logged at the start, and not only when a stream first needs it.
	p.needStore = append(p.needStore, func(ctx context.Context) error {
		_ = p.checkRedis(ctx)
		return nil
	})
	httpapi.Probes{
		Service:      p.role.String(),
		Health:       health,
		Ready:        ready,
		Metrics:      p.metrics,
		MetricsGuard: p.guards.Metrics,
	}.Register(p.router)
	return nil
}

// newIngest leaves out what is only for events where the role takes none.
func (p *process) newIngest() (*ingestapi.Service, error) {
	o := ingestapi.Options{Config: p.cfg, Guards: p.guards, Keys: p.keys, Redis: p.redis, EventLog: p.eventLog, Store: p.store, Metrics: p.metrics}
	if !p.role.has(Ingest) {
		o.Config.PayloadSchemaDir, o.Metrics = "", prometheus.NewRegistry()
	}
	return ingestapi.New(o)
}

func (p *process) checkRedis(ctx context.Context) error { return live.CheckRedis(ctx, p.redis) }

func (p *process) checkSchema(context.Context) error {
	if !p.migrated.Load() {
		return errors.New("the database has not been migrated yet")
	}
	return nil
}
