package httpapi

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
)

// checkTimeout lets a probe answer, and name the part, while a part is frozen.
const checkTimeout = 2 * time.Second

// Checks are named tests of something a process needs.
type Checks map[string]func(context.Context) error

// mendableError is a failed check that an operator can mend. /health takes no credential, so it
// shows the remedy and never the error.
type mendableError interface {
	error
	Remedy() string
}

// Probes are the routes by which operators watch a process.
type Probes struct {
	Service string
	// Health has every dependency. Ready has only what the process cannot work without.
	// A service that answers /health in a form of its own leaves Health nil.
	Health, Ready Checks
	Metrics       prometheus.Gatherer
	MetricsGuard  Handler
}

// Register adds the routes.
func (p Probes) Register(r *Router) {
	for _, method := range []string{http.MethodGet, http.MethodHead} {
		r.Handle(method, "/livez", func(c *gin.Context) error {
			return JSON(c, http.StatusOK, gin.H{"ok": true})
		})
		if p.Health != nil {
			r.Handle(method, "/health", func(c *gin.Context) error {
				results, remedies, status := p.Health.run(c.Request.Context())
				reply := gin.H{"ok": status == http.StatusOK, "service": p.Service, "version": config.Version, "checks": results}
				if len(remedies) > 0 {
					reply["remedies"] = remedies
				}
				return JSON(c, status, reply)
			})
		}
		r.Handle(method, "/ready", func(c *gin.Context) error {
			results, _, status := p.Ready.run(c.Request.Context())
			return JSON(c, status, gin.H{"ready": status == http.StatusOK, "checks": results})
		})
	}
	// Series that need a dependency drop out while it is down; the rest must not.
	metrics := promhttp.HandlerFor(p.Metrics, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	r.Handle(http.MethodGet, "/metrics/prometheus", func(c *gin.Context) error {
		if err := p.MetricsGuard(c); err != nil {
			return err
		}
		metrics.ServeHTTP(c.Writer, c.Request)
		return nil
	})
}

func (checks Checks) run(ctx context.Context) (results, remedies map[string]string, status int) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()

	results, remedies, status = map[string]string{}, map[string]string{}, http.StatusOK
	var mu sync.Mutex
	var wg sync.WaitGroup
	for name, check := range checks {
		wg.Go(func() {
			err := check(ctx)
			mu.Lock()
			defer mu.Unlock()
			results[name] = "ok"
			if err != nil {
				results[name], status = "error", http.StatusServiceUnavailable
			}
			if mendable, ok := errors.AsType[mendableError](err); ok {
				remedies[name] = mendable.Remedy()
			}
		})
	}
	wg.Wait()
	return results, remedies, status
}
