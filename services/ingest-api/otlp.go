package ingestapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"google.golang.org/protobuf/proto"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/ingeststats"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/ratelimit"
)

// Python's and JavaScript's exporters drop a whole batch after six tries or 10 s, and at
// once if they are told to wait past that. JavaScript's for gRPC never tries again.
const (
	// exportRetryPause spreads the six tries over the 10 s.
	exportRetryPause = 2 * time.Second
	// exportKeyWait is how long a request waits for its key's limit instead of being refused.
	exportKeyWait = 3 * time.Second
	// exportCredit is how far exports may run ahead of their project's rate. An exporter
	// cannot wait out even one batch of 512 at 50 a second, and its queue holds four.
	exportCredit = time.Minute
)

// A request's events are published a chunk at a time. They take more memory than the
// request does, so a chunk is likelyGrowth times the request's size, within these bounds.
const (
	minChunkBytes, maxChunkBytes = 32 << 10, 4 << 20
	likelyGrowth                 = 8
)

// transport is how an export request arrives.
type transport struct {
	read func(c *gin.Context, tenant string, limit int) (*httpapi.Spool, error)
	json bool
}

// serveExport is an OTLP call of any signal on either transport.
func (s *Service) serveExport(c *gin.Context, sig *signal, by transport) (proto.Message, error) {
	key, err := s.authorizeUnsigned(c, exportKeyWait, sig.item)
	if err != nil {
		return nil, withExportPause(err)
	}
	e := export{service: s, signal: sig, key: key, imported: isImport(c)}
	err = e.run(c, by)
	switch {
	case err == nil:
		if e.imported {
			c.Header(aep.DuplicatesHeader, strconv.Itoa(e.duplicates))
		}
		return sig.response(e.rejected, e.warning()), nil
	case errors.Is(err, otlp.ErrMalformed) && by.json:
		err = httpapi.BadRequest(err.Error() + ". Protobuf needs Content-Type: application/x-protobuf.")
	case errors.Is(err, otlp.ErrMalformed):
		err = httpapi.BadRequest(err.Error())
	case errors.Is(err, otlp.ErrTooLarge):
		err = httpapi.Refusal(http.StatusRequestEntityTooLarge, err.Error())
	}
	return nil, withExportPause(s.logUnreadable(key, err))
}

func withExportPause(err error) error {
	refusal, ok := errors.AsType[*httpapi.Error](err)
	if !ok || refusal.RetryAfter == 0 {
		return err
	}
	paused := *refusal
	paused.RetryAfter = max(refusal.RetryAfter, exportRetryPause)
	return &paused
}

// export is one request. It gathers events, and publishes them whenever it has a chunk.
type export struct {
	service  *Service
	signal   *signal
	key      *auth.Key
	received time.Time
	imported bool

	chunk           []outcome
	scores          []scoreOutcome
	bytes, maxBytes int
	// charged says that the project's rate has let the request in.
	charged bool

	rejected, truncated int64
	duplicates          int
	firstProblem        string
}

func (e *export) run(c *gin.Context, by transport) error {
	s, tenant := e.service, e.key.Tenant
	body, err := by.read(c, tenant, otlp.MaxRequestBytes)
	if err != nil {
		return err
	}
	defer body.Close()
	e.maxBytes = min(max(likelyGrowth*body.Len(), minChunkBytes), maxChunkBytes)
	held, err := s.budget.Admit(tenant, e.signal.WorkingBytes(body.Len())+e.maxBytes, roomWait)
	if err != nil {
		return err
	}
	defer held.Release()

	request := body
	if by.json {
		request, err = s.bodies.Create(tenant, func(out *httpapi.Spool) error { return e.signal.FromJSON(out, body) })
		if err != nil {
			return err
		}
		defer request.Close()
		body.Close()
	}
	e.received = time.Now()
	if err := e.signal.translate(request, e.received, e.salt(c), e.add); err != nil {
		return err
	}
	return e.flush()
}

// salt keeps an id that is a hash of its event from confirming a guess at what was
// redacted. The key itself is the one secret that every resend has and no store does.
func (e *export) salt(c *gin.Context) string {
	if e.key.Redaction == nil {
		return ""
	}
	return guard.Credential(c.Request.Header)
}

func (e *export) add(event otlp.Event) error {
	o := outcome{record: record.Record{Header: event.Header, JSON: event.JSON, Tenant: e.key.Tenant, Project: e.key.Project, Received: e.received}}
	o.record.Imported = e.imported
	e.received = e.received.Add(time.Microsecond)
	if event.Problem != "" {
		o.reason, o.problems = ingeststats.SchemaInvalid, []string{event.Problem}
	}
	if err := o.redact(e.key, event.Aliases...); err != nil {
		return err
	}
	if o.reason != "" {
		e.rejected++
		e.firstProblem = cmp.Or(e.firstProblem, event.Problem, "redaction took it past the size limit")
	} else if event.Truncated {
		e.truncated++
	}
	var scores []aep.Score
	var alone bool
	if o.reason == "" {
		scores, alone = event.Scores(o.record.JSON)
	}
	for _, score := range scores {
		e.scores, e.bytes = append(e.scores, scoreOutcome{score: record.Score{Score: score}}), e.bytes+len(score.Comment)+eventOverhead
	}
	// As an event, a late evaluation would make its run seem active again.
	if !alone {
		e.chunk, e.bytes = append(e.chunk, o), e.bytes+len(o.record.JSON)+eventOverhead
	}
	if e.bytes < e.maxBytes {
		return nil
	}
	return e.flush()
}

func (e *export) flush() error {
	if err := e.service.deliver(e.key, e.chunk, e.chargeRate); err != nil {
		return err
	}
	// An exporter never resends after a partial success. It may after a 429,
	// and the items that had room are then duplicates.
	for i := range e.chunk {
		if over := e.chunk[i].overLimit; over != nil {
			refusal := over.refusal()
			e.service.logOverLimit(e.key.Tenant, refusal)
			return refusal
		}
		if e.chunk[i].verdict.Duplicate {
			e.duplicates++
		}
	}
	e.chunk, e.bytes = nil, 0
	return e.flushScores()
}

func (e *export) flushScores() error {
	scores := e.scores
	if len(scores) == 0 {
		return nil
	}
	e.scores = nil
	if err := e.service.ingestScores(keyScorer(e.key, e.imported), scores, e.chargeRate); err != nil {
		return err
	}
	for _, o := range scores {
		if o.refusal != nil { // they are valid, so it is the rate
			return o.refusal
		}
	}
	return nil
}

// chargeRate takes a request whole or not at all, however many chunks it has.
func (e *export) chargeRate(bucket ratelimit.Bucket, events int) ratelimit.Grant {
	credit := exportCredit
	if e.charged {
		credit = ratelimit.Forever
	}
	e.charged = true
	return e.service.eventLimiter.Borrow(bucket, events, credit)
}

// warning says what was not stored as it was sent, or is empty.
func (e *export) warning() string {
	var sentences []string
	if e.rejected > 0 {
		sentences = append(sentences, fmt.Sprintf("Of the first %s refused, %s.", e.signal.item, e.firstProblem))
	}
	if e.truncated > 0 {
		sentences = append(sentences, fmt.Sprintf("Stored, but cut to fit the limits of an event (%d MiB in all): %d of the %ss.",
			aep.MaxEventBytes>>20, e.truncated, e.signal.item))
	}
	return strings.Join(sentences, " ")
}
