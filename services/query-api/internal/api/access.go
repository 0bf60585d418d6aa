package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/readwait"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/query"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// Manage puts a handler behind the admin's guard. The handler must keep to the tenants that the admin administers.
func (s *Server) Manage(h func(*gin.Context, guard.Admin) error) httpapi.Handler {
	return func(c *gin.Context) error {
		admin, err := s.Guards.Admin(c)
		if err != nil {
			return err
		}
		c.Header("Cache-Control", "no-store")
		c.Set(authorKey{}, admin.Author)
		return h(c, admin)
	}
}

// Admin is Manage for what concerns the whole server. It takes the admin token, or an admin of all tenants.
func (s *Server) Admin(h httpapi.Handler) httpapi.Handler {
	return s.Manage(func(c *gin.Context, admin guard.Admin) error {
		if admin.Only() != nil {
			return httpapi.Refusal(http.StatusForbidden, "This takes the admin token, or the role admin in all tenants.")
		}
		return h(c)
	})
}

// Reader says what a request may read, and checks the parameters that every read takes.
func (s *Server) Reader(c *gin.Context) (guard.Reader, error) {
	reader, err := s.Guards.Reader(c)
	if err != nil {
		return reader, err
	}
	p := Params{Context: c}
	OneOf(&p, "consistency", []string{"eventual", "strong"})
	if reader.Key == nil && !IsName(httpapi.Query(c, "tenant")) {
		p.Refuse("tenant %s.", NameRule)
	}
	return reader, p.Err
}

// Read puts a handler behind the read guard and under the read budget, and gives
// it the request's parameters. The handler may be run again until it has sent something.
func (s *Server) Read(h func(*gin.Context, *Params) error) httpapi.Handler {
	return func(c *gin.Context) error {
		reader, err := s.Reader(c)
		if err != nil {
			return err
		}
		c.Header("Cache-Control", "no-store")
		request, writer := c.Request, c.Writer
		defer func() { c.Request, c.Writer = request, writer }()
		return s.budget.run(request.Context(), reader.Tenant, func(ctx context.Context, held *reservation) error {
			reply := &replyWriter{ResponseWriter: writer, held: held, meter: memory.MeterOf(ctx), timeout: s.WriteTimeout}
			c.Request, c.Writer = request.WithContext(ctx), reply
			err := h(c, &Params{Context: c, Tenant: reader.Tenant, Meter: reply.meter, Reader: reader})
			return cmp.Or(reply.refusal, err)
		})
	}
}

// Begin comes between reading the parameters and reading the store. It refuses
// bad parameters, then waits until the caller's own writes are stored.
func (s *Server) Begin(c *gin.Context, p *Params) error {
	if p.Err != nil || p.eventual() || p.Tenant == record.AllTenants {
		return p.Err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), max(store.ReadTimeout, 2*readwait.MaxWait))
	defer cancel()
	lag, err := s.Writes.Await(ctx, p.Tenant)
	if lag > 0 {
		c.Header(aep.LagHeader, strconv.FormatInt(lag, 10))
	}
	return StoreFailure(err)
}

// StoreFailure turns an error from the store into the reply for it.
func StoreFailure(err error) error {
	if ambiguous, ok := errors.AsType[*summaries.AmbiguousError](err); ok {
		return httpapi.Refusal(http.StatusConflict, "Several tenants have this id. Add ?tenant= to choose one.").
			With("tenants", ambiguous.Tenants)
	}
	if limit, ok := errors.AsType[*query.LimitError](err); ok {
		return httpapi.BadRequest(limit.Message)
	}
	switch _, isReply := errors.AsType[*httpapi.Error](err); {
	case err == nil || isReply || errors.Is(err, block.ErrDamaged):
		return err
	case errors.Is(err, events.ErrObjectStore):
		return httpapi.Unavailable("These events are in the object store (BLOCKS_S3_BUCKET), which could not be read. Try again shortly.", err)
	case store.IsOutage(err):
		return httpapi.Unavailable("The database did not answer. Try again shortly.", err)
	}
	return err
}

// BeginReport is Begin for a read over many runs. upToDate is false while some of them are still to be read again.
func (s *Server) BeginReport(c *gin.Context, p *Params) (upToDate bool, err error) {
	if err := s.Begin(c, p); err != nil {
		return false, err
	}
	stale, err := s.Summaries.AnyStale(c.Request.Context(), p.Tenant)
	return !stale, StoreFailure(err)
}
