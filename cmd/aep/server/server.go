// Package server wires the services to their parts and runs them as a process.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"golang.org/x/sync/errgroup"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/secrets"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// Role is a set of services.
type Role int

// The roles.
const (
	Ingest Role = 1 << iota
	Consumer
	Query
	// relayRole has its own port and no use for Kafka, so it is never combined with another Role.
	relayRole

	all = Ingest | Consumer | Query
)

func (r Role) has(other Role) bool { return r&other != 0 }

// String is the service's name in /health. A whole server answers to the name
// that monitors of the reference server expect.
func (r Role) String() string {
	switch {
	case r.has(Ingest):
		return "aep-ingest"
	case r.has(Query):
		return "aep-query"
	case r.has(relayRole):
		return "aep-relay"
	}
	return "aep-consumer"
}

// Run serves a role until ctx ends, and then drains.
func Run(ctx context.Context, role Role, cfg config.Config, log *slog.Logger) error {
	p, err := newProcess(role, cfg, log)
	if err != nil {
		return err
	}
	defer p.close()
	listener, err := listen(ctx, cfg)
	if err != nil {
		return err
	}
	return p.run(ctx, listener)
}

// process is one running copy of the server.
type process struct {
	role Role
	cfg  config.Config
	log  *slog.Logger

	// replica is nil unless the role serves reads and the settings name one.
	store, replica *store.Store

	redis    *redis.Conn
	eventLog *eventlog.Log
	secrets  *secrets.Box
	keys     *auth.Keyring
	guards   *guard.Guards
	metrics  *prometheus.Registry
	router   *httpapi.Router
	// grpcRouter and grpcListener are nil unless the role takes events.
	grpcRouter   *httpapi.Router
	grpcListener net.Listener

	// Each task starts once the parts it needs are prepared, and outlives the drain.
	needStore, needBoth []func(context.Context) error
	onDrain             []func()
	migrated            atomic.Bool
}

func newProcess(role Role, cfg config.Config, log *slog.Logger) (*process, error) {
	p := &process{role: role, cfg: cfg, log: log, metrics: prometheus.NewRegistry()}
	p.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	p.router = httpapi.NewRouter(log, p.metrics)
	err := p.openParts()
	if err == nil && role.has(all) {
		err = p.addServices()
	}
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func listenOn(ctx context.Context, host string, port int) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port)))
}

func listen(ctx context.Context, cfg config.Config) (net.Listener, error) {
	listener, err := listenOn(ctx, cfg.Host, cfg.Port)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with HOST and PORT", err)
	}
	return listener, nil
}

// run listens before its parts are reached, so that /livez answers and /ready
// says what is missing.
func (p *process) run(ctx context.Context, listener net.Listener) (err error) {
	if p.grpcRouter != nil {
		p.grpcListener, err = p.listenGRPC(ctx)
		if err != nil {
			return err
		}
	}
	p.log.Info("listening", "service", p.role.String(), "address", listener.Addr().String(), "version", config.Version)

	background, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	defer stopBackground()
	tasks, background := errgroup.WithContext(background)
	p.startTasks(background, tasks)

	serving, stopServing := context.WithCancel(ctx)
	defer stopServing()
	context.AfterFunc(background, stopServing) // a task has failed
	servers, serving := errgroup.WithContext(serving)
	serve := func(listener net.Listener, s httpapi.Server) {
		s.DrainDelay, s.MaxConnections = p.cfg.DrainDelay, p.cfg.MaxConnections
		servers.Go(func() error { return s.Serve(serving, listener) })
	}
	serve(listener, httpapi.Server{Handler: p.router, Log: p.log, OnDrain: p.onDrain})
	if p.grpcRouter != nil {
		serve(p.grpcListener, httpapi.Server{Handler: p.grpcRouter, Log: p.log.With("port", "grpc"), HTTP2: true})
	}
	err = servers.Wait()

	stopBackground()
	if taskErr := tasks.Wait(); !errors.Is(taskErr, context.Canceled) {
		err = errors.Join(taskErr, err)
	}
	return err
}

func (p *process) startTasks(ctx context.Context, tasks *errgroup.Group) {
	start := func(list []func(context.Context) error) {
		for _, task := range list {
			tasks.Go(func() error { return task(ctx) })
		}
	}
	tasks.Go(func() error {
		// Neither waits for the other: reads must not need Kafka.
		preparing, prepareCtx := errgroup.WithContext(ctx)
		if p.eventLog != nil {
			preparing.Go(func() error { return prepareLog(prepareCtx, p.eventLog, p.log) })
		}
		preparing.Go(func() error {
			err := prepareStore(prepareCtx, p.store, p.log)
			if err == nil {
				p.migrated.Store(true)
				start(p.needStore)
			}
			return err
		})
		if err := preparing.Wait(); err != nil || p.eventLog == nil {
			return err
		}
		start(p.needBoth)
		return p.eventLog.WatchTopic(ctx)
	})
}
