package queryapi

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/lag"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/live"
)

const heartbeatInterval = 15 * time.Second

// EndStreams closes every stream, so that the pod can drain.
func (s *Service) EndStreams() { close(s.draining) }

func (s *Service) stream(c *gin.Context) error {
	reader, err := s.reader(c)
	if err != nil {
		return err
	}
	p := &params{c: c}
	filter, previews, withLag := p.streamFilter(), p.flag("preview"), p.flag("lag")
	if p.err != nil {
		return p.err
	}
	subscription, err := s.Live.Subscribe(c.Request.Context(), reader.Tenant)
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
		frames.previews = new(previewer)
	}
	var lagReadings <-chan *lag.Lag
	if withLag {
		lagReadings = s.lag.watch(c.Request.Context())
	}
	frames.connected()
	if c.GetHeader("Last-Event-ID") != "" {
		frames.gap(live.GapReconnect)
	}
	heartbeat := time.NewTicker(heartbeatInterval)
	defer heartbeat.Stop()

	// A failed write means that the client has left or stalled, which is no fault of ours.
	for frames.flush() {
		allowed, keyChanged := s.stillAllowed(reader)
		if !allowed {
			break
		}
		select {
		case <-subscription.Ready():
			messages, gap := subscription.Take()
			if gap != "" {
				frames.gap(gap)
			}
			for _, message := range messages {
				if allowed, _ := s.stillAllowed(reader); allowed {
					frames.message(message)
				}
			}
		case reading := <-lagReadings:
			frames.lag(reading)
		case <-heartbeat.C:
			frames.heartbeat()
		case <-keyChanged:
		case <-c.Request.Context().Done():
			return nil
		case <-s.draining:
			return nil
		}
	}
	return nil
}

func (s *Service) stillAllowed(reader guard.Reader) (allowed bool, changed <-chan struct{}) {
	if reader.Key == nil {
		return true, nil
	}
	return s.Keys.Watch(reader.Key)
}

// streamFilter chooses events. What is empty matches all.
type streamFilter struct {
	session, trace string
	types          []string
}

func (p *params) streamFilter() streamFilter {
	types := strings.Fields(strings.ReplaceAll(p.id("type"), ",", " "))
	if p.id("type") != "" && len(types) == 0 {
		p.refuse("type must be one or more event types, separated by commas.")
	}
	return streamFilter{session: p.id("session_id"), trace: p.id("trace_id"), types: types}
}

func (f streamFilter) matches(r *record.Record) bool {
	return (f.session == "" || f.session == r.SessionID) &&
		(f.trace == "" || f.trace == r.TraceID) &&
		(len(f.types) == 0 || slices.Contains(f.types, string(r.Type)))
}
