package ingestapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
	collector "go.opentelemetry.io/proto/slim/otlp/collector/trace/v1"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/door"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
	"github.com/aep-pipeline/aep-pipeline/pkg/record"
)

// chunkBytes is how much of a request is held as events at a time. Its events
// can weigh far more than it does.
const chunkBytes = 8 << 20

// export is an OTLP call on either transport. read returns its request in protobuf.
func (s *Service) export(c *gin.Context, read func(*gin.Context, *httpapi.Share) ([]byte, error)) (*collector.ExportTraceServiceResponse, error) {
	key, err := s.enter(c)
	if err != nil {
		return nil, err
	}
	if key.Signs() {
		return nil, httpapi.Refusal(http.StatusForbidden, "This key requires signed events, and spans cannot be signed. Use a key without an HMAC secret.")
	}
	held := s.budget.Open()
	defer held.Release()
	request, err := read(c, held)
	if err != nil {
		return nil, err
	}

	spans := spanChunk{service: s, key: key, held: held, received: time.Now()}
	if err = otlp.Translate(request, spans.received, spans.add); err == nil {
		err = spans.flush()
	}
	switch {
	case errors.Is(err, otlp.ErrMalformed):
		return nil, httpapi.BadRequest(err.Error())
	case errors.Is(err, otlp.ErrTooLarge):
		return nil, httpapi.Refusal(http.StatusRequestEntityTooLarge, err.Error())
	}
	return &collector.ExportTraceServiceResponse{PartialSuccess: spans.rejected}, err
}

// spanChunk gathers a request's events, and publishes them whenever it is full.
type spanChunk struct {
	service  *Service
	key      *auth.Key
	held     *httpapi.Share
	received time.Time

	outcomes []outcome
	bytes    int
	// rejected is nil while no span has been.
	rejected *collector.ExportTracePartialSuccess
}

func (c *spanChunk) add(event otlp.Event) error {
	o := outcome{record: record.Record{Header: event.Header, JSON: event.JSON, Tenant: c.key.Tenant, Project: c.key.Project, Received: c.received}}
	c.received = c.received.Add(time.Microsecond)
	if event.Problem != "" {
		o.reason, o.problems = door.SchemaInvalid, []string{event.Problem}
	}
	if err := o.redact(c.key); err != nil {
		return err
	}
	if o.reason != "" {
		if c.rejected == nil {
			c.rejected = &collector.ExportTracePartialSuccess{ErrorMessage: "Of the first span refused, " + cmp.Or(event.Problem, "redaction took it past the size limit") + "."}
		}
		c.rejected.RejectedSpans++
	}
	size := len(o.record.JSON) + eventOverhead
	c.outcomes, c.bytes = append(c.outcomes, o), c.bytes+size
	if err := c.held.Take(size); err != nil || c.bytes < chunkBytes && len(c.outcomes) < aep.MaxBatchEvents {
		return err
	}
	return c.flush()
}

func (c *spanChunk) flush() error {
	if err := c.service.deliver(c.key, c.outcomes); err != nil {
		return err
	}
	// An exporter never resends after a partial success. It does after a 429,
	// and the spans that had room are then duplicates.
	for i := range c.outcomes {
		if e := c.outcomes[i].excess; e != nil {
			return e.refusal()
		}
	}
	c.held.Give(c.bytes)
	c.outcomes, c.bytes = nil, 0
	return nil
}

func (e *excess) refusal() error {
	message := fmt.Sprintf("The project %q is over its limit of %d events a second.", e.project, e.allowed)
	if e.limit == overQuota {
		message = fmt.Sprintf("The project %q has used up its quota of %d events.", e.project, e.allowed)
	}
	refusal := httpapi.Refusal(http.StatusTooManyRequests, message)
	refusal.RetryAfter = e.retryAfter
	return refusal
}

// getOrganization answers the lookup that Codon's SDK makes as it starts. It is
// outside the rate limit: after a refusal the SDK goes on with other ids for the same code.
func (s *Service) getOrganization(c *gin.Context) error {
	key, err := s.Guards.Writer(auth.Credential(c.Request.Header))
	if err != nil {
		return err
	}
	// The LangGraph adapter ignores an id without this prefix.
	return httpapi.JSON(c, http.StatusOK, gin.H{"metadata": gin.H{"organization_id": "ORG_" + key.Tenant, "namespace": key.Tenant}})
}
