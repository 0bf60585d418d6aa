package server

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/services/relay"
)

// RunRelay serves the AgentPair relay until ctx ends. It needs no Kafka.
func RunRelay(ctx context.Context, cfg config.Config, log *slog.Logger) error {
	listener, err := listenForRelay(ctx, cfg)
	if err != nil {
		return err
	}
	defer listener.Close()
	return serveRelay(ctx, cfg, log, listener)
}

func listenForRelay(ctx context.Context, cfg config.Config) (net.Listener, error) {
	listener, err := listenOn(ctx, cfg.Host, cfg.Relay.Port)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port for the relay with PORT, or RELAY_PORT under aep dev", err)
	}
	return listener, nil
}

func serveRelay(ctx context.Context, cfg config.Config, log *slog.Logger, listener net.Listener) error {
	p, err := newProcess(relayRole, cfg, log)
	if err != nil {
		return err
	}
	defer p.close()
	var emitter *aep.Emitter
	if cfg.Relay.APIKey != "" {
		client, err := aep.NewClient(aep.WithURL(cmp.Or(cfg.Relay.IngestURL, aep.DefaultURL)), aep.WithAPIKey(cfg.Relay.APIKey))
		if err != nil {
			return fmt.Errorf("AEP_SERVER, AEP_INGEST_URL or AEP_API_KEY: %w", err)
		}
		emitter = aep.NewEmitter(client, aep.WithDropHandler(func(drop *aep.DropError) { log.Warn("traffic went unreported", "error", drop) }))
		defer emitter.Close() // what it drops has been logged
	}
	service := relay.New(relay.Options{Config: cfg.Relay, Store: p.store, Redis: p.redis, Log: log, Emitter: emitter})
	service.Register(p.router)
	httpapi.Probes{
		Ready: httpapi.Checks{"schema": p.checkSchema, "db": p.store.Ping}, Metrics: p.metrics, MetricsGuard: p.guards.Metrics,
	}.Register(p.router)
	p.needStore = append(p.needStore, service.Sweep)
	return p.run(ctx, listener)
}

// devRelay is a relay beside the one-process server, which it reports to.
type devRelay struct {
	listener net.Listener
	// stopped ends when the user asks to stop.
	stopped context.Context
	running sync.Mutex
}

// outlive returns a context that ends with the relay, so that the server is
// still there to take its last reports.
func (r *devRelay) outlive() context.Context {
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.stopped))
	context.AfterFunc(r.stopped, func() {
		r.running.Lock()
		defer r.running.Unlock()
		cancel()
	})
	return ctx
}

func (r *devRelay) run(ctx context.Context, p *process, serverURL, key string, out io.Writer) error {
	r.running.Lock()
	defer r.running.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.stopped, cancel)()

	cfg := p.cfg
	cfg.Relay.IngestURL, cfg.Relay.APIKey = serverURL, key
	_, _ = fmt.Fprintf(out, "The AgentPair relay is at %s, and reports its traffic with that key.\n\n", baseURL(r.listener.Addr()))
	return serveRelay(ctx, cfg, p.log, r.listener)
}
