package stream

import (
	"fmt"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/lag"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/live"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

const (
	// frameChunk is how much is gathered for one write.
	frameChunk = 32 << 10
	// stallTimeout drops a client that takes no chunk for this long.
	stallTimeout = 20 * time.Second
)

// frameWriter writes server-sent events. After a failed write it drops everything.
type frameWriter struct {
	writer     gin.ResponseWriter
	controller *http.ResponseController
	filter     streamFilter
	// namesTenant adds tenant_id to events, for a reader who is not one tenant.
	namesTenant bool
	// previews is nil if events are sent whole.
	previews *api.Previewer

	pending []byte
	failed  bool
}

func startFrames(c *gin.Context, filter streamFilter, namesTenant bool) *frameWriter {
	c.Header("Content-Type", "text/event-stream")
	c.Header("Cache-Control", "no-cache")
	c.Header("Connection", "keep-alive")
	c.Header("X-Accel-Buffering", "no")
	return &frameWriter{writer: c.Writer, controller: http.NewResponseController(c.Writer), filter: filter, namesTenant: namesTenant}
}

// connected has an id only so that EventSource sends Last-Event-ID when it reconnects.
func (w *frameWriter) connected() {
	w.pending = append(w.pending, "event: connected\ndata: {\"ok\":true}\nid: 1\n\n"...)
}

func (w *frameWriter) heartbeat() { w.pending = append(w.pending, ": heartbeat\n\n"...) }

func (w *frameWriter) gap(reason live.Gap) {
	w.pending = fmt.Appendf(w.pending, "event: stream.gap\ndata: {\"reason\":%q}\n\n", reason)
}

// lag gives the number of events only to a reader of all tenants, since it counts everyone's.
func (w *frameWriter) lag(reading *lag.Lag, mayReadAll bool) {
	w.pending = append(w.pending, "event: ingest.lag\ndata: "...)
	switch {
	case reading == nil:
		w.pending = append(w.pending, `{"seconds":null}`...)
	case mayReadAll:
		w.pending = fmt.Appendf(w.pending, `{"seconds":%.3f,"events":%d}`, reading.Age.Seconds(), reading.Events)
	default:
		w.pending = fmt.Appendf(w.pending, `{"seconds":%.3f}`, reading.Age.Seconds())
	}
	w.pending = append(w.pending, "\n\n"...)
}

func (w *frameWriter) message(m *live.Message) {
	tenant, _ := jsontext.AppendQuote(nil, m.Tenant)
	for _, r := range m.Records {
		if !w.filter.matches(r) {
			continue
		}
		event := r.JSON
		if w.previews != nil {
			event = w.previews.Of(event)
		}
		w.pending = append(w.pending, "event: event.received\ndata: "...)
		// The closing brace is written later. A large event is not copied, or each stalled stream would hold a megabyte.
		event = event[:len(event)-1]
		if len(event) < frameChunk {
			w.pending = append(w.pending, event...)
		} else {
			w.write(w.pending)
			w.write(event)
			w.pending = w.pending[:0]
		}
		if w.namesTenant {
			// Last in the object, it wins over a tenant_id that the sender put there.
			w.pending = fmt.Appendf(w.pending, `,"tenant_id":%s`, tenant)
		}
		w.pending = append(w.pending, "}\n\n"...)
		if len(w.pending) >= frameChunk {
			if connected := w.flush(); !connected {
				return
			}
		}
	}
	for _, r := range m.Rejections {
		w.pending = fmt.Appendf(w.pending,
			"event: rejection.received\ndata: {\"type\":\"rejection.received\",\"reason\":%q,\"total\":%d,\"tenant_id\":%s}\n\n",
			r.Reason, r.Total, tenant)
	}
}

func (w *frameWriter) write(data []byte) {
	if !w.failed {
		_ = w.controller.SetWriteDeadline(time.Now().Add(stallTimeout)) // every real connection can
		_, err := w.writer.Write(data)
		w.failed = err != nil
	}
}

// flush sends what is pending, and reports whether the client is still there.
func (w *frameWriter) flush() bool {
	if len(w.pending) > 0 {
		w.write(w.pending)
		w.failed = w.failed || w.controller.Flush() != nil
	}
	w.pending = w.pending[:0]
	if cap(w.pending) > 4*frameChunk {
		w.pending = nil // one run of rejections must not enlarge every stream for good
	}
	return !w.failed
}
