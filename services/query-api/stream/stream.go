package stream

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/lag"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/live"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

// heartbeatInterval is well within the 60 s after which common proxies close a silent connection.
const heartbeatInterval = 15 * time.Second

func (s routes) stream(c *gin.Context) error {
	reader, err := s.Reader(c)
	if err != nil {
		return err
	}
	p := &api.Params{Context: c}
	filter, previews, withLag := readStreamFilter(p), p.Flag("preview"), p.Flag("lag")
	if p.Err != nil {
		return p.Err
	}
	subscription, err := s.hub.Subscribe(c.Request.Context(), reader.Tenant)
	if errors.Is(err, live.ErrTooMany) {
		refusal := httpapi.Refusal(http.StatusTooManyRequests, "Too many streams are open. Close one, or raise MAX_SSE_CONNECTIONS or MAX_SSE_PER_TENANT.")
		refusal.RetryAfter = time.Minute
		return refusal
	} else if err != nil {
		return httpapi.Unavailable("The database cannot be reached.", err)
	}
	defer subscription.Close()

	frames := startFrames(c, filter, reader.Key == nil)
	if previews {
		frames.previews = new(api.Previewer)
	}
	var lagReadings <-chan *lag.Lag
	if withLag {
		lagReadings = s.lag.watch(c.Request.Context())
	}
	replica, lastGap := &replicaWatch{primary: s.Store, replica: s.Replica, tenant: reader.Tenant}, live.GapMissedBatch
	defer replica.stop()
	replica.await(c.Request.Context())
	frames.connected()
	if c.GetHeader("Last-Event-ID") != "" {
		frames.gap(live.GapReconnect)
	}
	heartbeat := time.NewTicker(heartbeatInterval)
	defer heartbeat.Stop()

	// A failed write means that the client has left or stalled, which is no fault of ours.
	for frames.flush() {
		allowed, accessChanged := s.Guards.Watch(reader)
		if !allowed {
			break
		}
		select {
		case <-subscription.Ready():
			messages, gap := subscription.Take()
			if gap != "" {
				lastGap = gap
				replica.await(c.Request.Context())
				frames.gap(gap)
			}
			for _, message := range messages {
				if allowed, _ := s.Guards.Watch(reader); allowed {
					frames.message(message)
				}
			}
		case <-replica.caughtUp:
			replica.stop()
			frames.gap(lastGap)
		case reading := <-lagReadings:
			frames.lag(reading, reader.MayReadAll())
		case <-heartbeat.C:
			frames.heartbeat()
		case <-accessChanged:
		case <-c.Request.Context().Done():
			return nil
		case <-s.draining:
			return nil
		}
	}
	return nil
}

// streamFilter chooses events. What is empty matches all.
type streamFilter struct {
	session, trace string
	types          []string
}

func readStreamFilter(p *api.Params) streamFilter {
	types := strings.Fields(strings.ReplaceAll(p.ID("type"), ",", " "))
	if p.ID("type") != "" && len(types) == 0 {
		p.Refuse("type must be one or more event types, separated by commas.")
	}
	return streamFilter{session: p.ID("session_id"), trace: p.ID("trace_id"), types: types}
}

func (f streamFilter) matches(r *record.Record) bool {
	return (f.session == "" || f.session == r.SessionID) &&
		(f.trace == "" || f.trace == r.TraceID) &&
		(len(f.types) == 0 || slices.Contains(f.types, string(r.Type)))
}
