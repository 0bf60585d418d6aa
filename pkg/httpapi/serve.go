package httpapi

import (
	"cmp"
	"container/list"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// headerTimeout also covers a body that no route reads.
	headerTimeout = 10 * time.Second
	// replyTimeout is for taking a reply, unless its route allows longer.
	replyTimeout = time.Minute
	// idleTimeout outlasts the 60 s of common load balancers, so that they close first.
	idleTimeout  = 75 * time.Second
	drainTimeout = 30 * time.Second
	// maxFrameBytes is HTTP/2's own default. Go's is 1 MiB, which each connection could be made to hold.
	maxFrameBytes = 16 << 10
)

// Server serves a handler until it is told to drain.
type Server struct {
	Handler http.Handler
	Log     *slog.Logger
	// DrainDelay is how long to go on serving after the signal, while load
	// balancers learn that this process is leaving.
	DrainDelay time.Duration
	// OnDrain ends the requests that would never end by themselves.
	OnDrain []func()
	// HTTP2 also takes HTTP/2 without TLS, which gRPC needs.
	HTTP2 bool
	// MaxConnections is how many may be open at once. It is 5,000 unless set.
	MaxConnections int
}

// Serve answers requests until ctx ends, then finishes those in progress.
func (s Server) Serve(ctx context.Context, listener net.Listener) error {
	var leaving atomic.Bool
	open := &connections{limit: cmp.Or(s.MaxConnections, 5000), places: map[net.Conn]*list.Element{}}
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// Closing an idle connection can cross a request on its way. Asking
			// the client to close it cannot.
			if leaving.Load() {
				w.Header().Set("Connection", "close")
			}
			if len(r.Header) > maxHeaderFields {
				refuseHeaders(w)
				return
			}
			s.Handler.ServeHTTP(w, r)
		}),
		ReadTimeout:    headerTimeout,
		WriteTimeout:   bodyTimeout + replyTimeout,
		HTTP2:          &http.HTTP2Config{MaxReadFrameSize: maxFrameBytes, WriteByteTimeout: replyTimeout},
		ConnState:      open.track,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
		ErrorLog:       slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	server.Protocols = new(http.Protocols)
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(s.HTTP2)
	for _, f := range s.OnDrain {
		server.RegisterOnShutdown(f)
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(headerListener{listener}) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	s.Log.Info("draining")
	leaving.Store(true)
	time.Sleep(s.DrainDelay)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		_ = server.Close()
		return fmt.Errorf("requests were still running after %s: %w", drainTimeout, err)
	}
	return nil
}
