// Package httpapi owns what every role's HTTP server has in common: routing,
// JSON replies and errors, probes, request metrics, the drain, and the bounds
// on bodies, bytes in flight and connections.
package httpapi

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"
)

// Handler serves a route. It writes a reply, or returns an error for the
// router to write: an *Error as it is, and any other as a 500.
type Handler func(*gin.Context) error

// Refuser writes a handler's error.
type Refuser func(*gin.Context, *Error)

func refuseInJSON(c *gin.Context, refusal *Error) { _ = JSON(c, refusal.Status, refusal.Body) }

// Router maps requests to handlers.
type Router struct {
	engine    *gin.Engine
	log       *slog.Logger
	faultLog  *rate.Sometimes
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec

	// knownQueries is by routeName.
	knownQueries map[string]KnownQuery
	// explanations is by the start of a path.
	explanations map[string]string
}

const unmatched = "<unmatched>"

func init() { gin.SetMode(gin.ReleaseMode) }

// NewRouter returns a router that has no routes yet.
func NewRouter(log *slog.Logger, reg prometheus.Registerer) *Router {
	return Router{
		log:      log,
		faultLog: &rate.Sometimes{First: 10, Interval: time.Second},
		requests: promauto.With(reg).NewCounterVec(prometheus.CounterOpts{
			Name: "aep_http_requests_total", Help: "HTTP requests answered.",
		}, []string{"method", "route", "status"}),
		durations: promauto.With(reg).NewHistogramVec(prometheus.HistogramOpts{
			Name: "aep_http_request_duration_seconds", Help: "Time taken to answer HTTP requests.",
		}, []string{"method", "route"}),
	}.Sibling()
}

// Sibling returns a router for another port. It has no routes yet, and shares r's log and metrics.
func (r Router) Sibling() *Router {
	r.engine, r.knownQueries, r.explanations = gin.New(), map[string]KnownQuery{}, map[string]string{}
	// An id may hold a slash, so routes match the escaped path. Param unescapes;
	// gin's own unescaping would turn + into a space.
	r.engine.UseEscapedPath = true
	r.engine.UnescapePathValues = false
	r.engine.RedirectTrailingSlash = false
	r.engine.HandleMethodNotAllowed = true
	r.engine.NoRoute(r.wrap(unmatched, refuseInJSON, func(c *gin.Context) error {
		return r.unknown(c, http.StatusNotFound, "This server has no such route. /docs lists the routes.")
	}))
	r.engine.NoMethod(r.wrap(unmatched, refuseInJSON, func(c *gin.Context) error {
		return r.unknown(c, http.StatusMethodNotAllowed, "This route does not take that method. The Allow header lists those it takes.")
	}))
	return &r
}

// ExplainUnknown sets the message for requests under a prefix that match no route.
func (r *Router) ExplainUnknown(prefix, message string) { r.explanations[prefix] = message }

func (r *Router) unknown(c *gin.Context, status int, message string) error {
	for prefix, explanation := range r.explanations {
		if strings.HasPrefix(c.Request.URL.Path, prefix) {
			return Refusal(status, explanation)
		}
	}
	return Refusal(status, message)
}

// Handle adds a route.
func (r *Router) Handle(method, path string, h Handler) {
	r.HandleProtocol(method, path, h, refuseInJSON)
}

// HandleProtocol adds a route whose protocol has its own form for errors.
func (r *Router) HandleProtocol(method, path string, h Handler, refuse Refuser) {
	r.engine.Handle(method, path, r.wrap(path, refuse, r.restricted(method, path, h)))
}

// HandleVersioned adds a route both as it is and under /v1.
func (r *Router) HandleVersioned(method, path string, h Handler) {
	r.Handle(method, path, h)
	r.Handle(method, "/v1"+path, h)
}

// Routes lists the routes that were added.
func (r *Router) Routes() gin.RoutesInfo { return r.engine.Routes() }

func (r *Router) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	// One slash at the end is dropped, as clients of the reference server expect.
	if path := req.URL.EscapedPath(); len(path) > 1 && path[len(path)-1] == '/' {
		req.URL.Path, req.URL.RawPath = req.URL.Path[:len(req.URL.Path)-1], path[:len(path)-1]
	}
	r.engine.ServeHTTP(w, req)
}

var (
	apiVersion      = []string{"1"}
	noSniff         = []string{"nosniff"}
	jsonContentType = []string{"application/json; charset=utf-8"}
)

func (r *Router) wrap(route string, refuse Refuser, h Handler) gin.HandlerFunc {
	return func(c *gin.Context) {
		// gRPC refuses with a 200, so a refusal is counted by its own status.
		start, refused := time.Now(), 0
		defer func() { r.observe(c, route, cmp.Or(refused, c.Writer.Status()), start) }()
		header := c.Writer.Header()
		header["Api-Version"], header["X-Content-Type-Options"] = apiVersion, noSniff
		if err := call(h, c); err != nil {
			refused = r.fail(c, route, refuse, err)
		}
	}
}

func call(h Handler, c *gin.Context) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return h(c)
}

func (r *Router) fail(c *gin.Context, route string, refuse Refuser, err error) (status int) {
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		refusal = Refusal(http.StatusInternalServerError, "The server failed. Its log has the cause.")
		refusal.Cause = err
	}
	if refusal.Cause != nil && c.Request.Context().Err() == nil {
		r.faultLog.Do(func() {
			r.log.Error("request failed", "route", route, "status", refusal.Status, "error", refusal.Cause)
		})
	}
	if c.Writer.Written() {
		// Breaking the connection is the only way left to say that the body is not whole.
		panic(http.ErrAbortHandler)
	}
	c.Writer.Header().Del("Content-Disposition")
	if refusal.RetryAfter > 0 {
		c.Header("Retry-After", strconv.Itoa(Seconds(refusal.RetryAfter)))
	}
	refuse(c, refusal)
	return refusal.Status
}

func (r *Router) observe(c *gin.Context, route string, status int, start time.Time) {
	method := c.Request.Method
	switch method {
	case http.MethodGet, http.MethodPost, http.MethodHead, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodOptions:
	default:
		method = "OTHER" // or clients could add series without end
	}
	r.requests.WithLabelValues(method, route, strconv.Itoa(status)).Inc()
	r.durations.WithLabelValues(method, route).Observe(time.Since(start).Seconds())
}

// Lenient lets stored events, which are kept as sent, pass through JSON v2.
var Lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))

// JSON writes a reply.
func JSON(c *gin.Context, status int, body any) error {
	data, err := json.Marshal(body, Lenient, json.Deterministic(true))
	if err != nil {
		return err
	}
	_ = http.NewResponseController(c.Writer).SetWriteDeadline(time.Now().Add(replyTimeout)) // however long the work took
	RawJSON(c, status, data)
	return nil
}

// RawJSON writes a reply that is encoded already.
func RawJSON(c *gin.Context, status int, data []byte) {
	c.Writer.Header()["Content-Type"] = jsonContentType
	c.Writer.WriteHeader(status)
	_, _ = c.Writer.Write(data) // fails only if the client has left
}

// Param returns a path parameter, unescaped.
func Param(c *gin.Context, name string) string {
	value, _ := url.PathUnescape(c.Param(name)) // net/http has refused bad escapes
	return value
}
