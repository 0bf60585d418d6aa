package queryapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/readwait"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// lagHeader is set when a reply may lack events that were acknowledged before it.
const lagHeader = "X-AEP-Lag-Events"

// admin puts a handler behind the admin token.
func (s *Service) admin(h httpapi.Handler) httpapi.Handler {
	return func(c *gin.Context) error {
		if err := s.Guards.Admin(c); err != nil {
			return err
		}
		c.Header("Cache-Control", "no-store")
		return h(c)
	}
}

// reader says what a request may read, and checks the parameters that every read takes.
func (s *Service) reader(c *gin.Context) (guard.Reader, error) {
	reader, err := s.Guards.Reader(c)
	if err != nil {
		return reader, err
	}
	p := params{c: c}
	oneOf(&p, "consistency", []string{"eventual", "strong"})
	if reader.Key == nil && !isName(httpapi.Query(c, "tenant")) {
		p.refuse("tenant %s.", nameRule)
	}
	return reader, p.err
}

// read puts a handler behind the read guard and under the read budget, and gives
// it the request's parameters. The handler may be run again until it has sent something.
func (s *Service) read(h func(*gin.Context, *params) error) httpapi.Handler {
	return func(c *gin.Context) error {
		reader, err := s.reader(c)
		if err != nil {
			return err
		}
		c.Header("Cache-Control", "no-store")
		request, writer := c.Request, c.Writer
		defer func() { c.Request, c.Writer = request, writer }()
		return s.budget.run(request.Context(), reader.Tenant, func(ctx context.Context, held *reservation) error {
			reply := &replyWriter{ResponseWriter: writer, held: held, meter: memory.MeterOf(ctx), timeout: s.WriteTimeout}
			c.Request, c.Writer = request.WithContext(ctx), reply
			err := h(c, &params{c: c, tenant: reader.Tenant, meter: reply.meter})
			return cmp.Or(reply.refusal, err)
		})
	}
}

// begin comes between reading the parameters and reading the store. It refuses
// bad parameters, then waits until the caller's own writes are stored.
func (s *Service) begin(c *gin.Context, p *params) error {
	if p.err != nil || p.eventual() || p.tenant == record.AllTenants {
		return p.err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), max(store.ReadTimeout, 2*readwait.MaxWait))
	defer cancel()
	lag, err := s.writes.Await(ctx, p.tenant)
	if lag > 0 {
		c.Header(lagHeader, strconv.FormatInt(lag, 10))
	}
	return storeFailure(err)
}

// storeFailure turns an error from the store into the reply for it.
func storeFailure(err error) error {
	if ambiguous, ok := errors.AsType[*store.AmbiguousError](err); ok {
		return httpapi.Refusal(http.StatusConflict, "Several tenants have this id. Add ?tenant= to choose one.").
			With("tenants", ambiguous.Tenants)
	}
	if _, isReply := errors.AsType[*httpapi.Error](err); err != nil && !isReply && store.IsOutage(err) {
		return httpapi.Unavailable("The database did not answer. Try again shortly.", err)
	}
	return err
}
