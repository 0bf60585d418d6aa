// Package api owns what every group of routes does with a request: its guard, its
// parameters, the wait for the caller's writes, its share of memory, and its reply.
package api

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/readwait"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/query"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// Parts are what routes work with.
type Parts struct {
	Config   config.Config
	Store    *store.Store
	Redis    *redis.Conn
	Keys     *auth.Keyring
	Guards   *guard.Guards
	EventLog *eventlog.Log
	Log      *slog.Logger
	Prices   *usage.Prices
	// Replica may be nil. Store has the settings, and takes all writes.
	Replica *store.Store
	// WriteTimeout is how long a client may leave a reply unread. It is 30 s unless set.
	WriteTimeout time.Duration
}

// Server is what the groups of routes share.
type Server struct {
	Parts
	// Reads is the replica if there is one, and otherwise Store. The five below it ask that.
	Reads     *store.Store
	Events    *events.Store
	Summaries *summaries.Store
	Reports   *reports.Store
	Queries   *query.Store
	Writes    readwait.Waiter

	budget    *readBudget
	coalescer *coalescer
}

// New returns a server that has no routes.
func New(p Parts) *Server {
	p.WriteTimeout = cmp.Or(p.WriteTimeout, defaultWriteTimeout)
	reads := cmp.Or(p.Replica, p.Store)
	return &Server{
		Parts:     p,
		Reads:     reads,
		Events:    events.New(reads),
		Summaries: summaries.New(reads),
		Reports:   reports.New(reads),
		Queries:   query.New(reads, p.Prices),
		Writes:    readwait.Waiter{Redis: p.Redis, Store: reads, EventLog: p.EventLog},
		budget:    newReadBudget(cmp.Or(p.Config.MaxReadBytes, config.DefaultReadBytes)),
		coalescer: &coalescer{next: map[workKey]*round{}},
	}
}
