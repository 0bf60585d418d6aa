package api

import (
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

const (
	// A client must take each chunkBytes of a reply within the write timeout.
	chunkBytes          = 128 << 10
	defaultWriteTimeout = 30 * time.Second

	// longReplyBytes is about the events that one has fetched and not yet sent.
	longReplyBytes = 3 << 19
)

// replyWriter keeps slow readers from filling a pod's memory.
type replyWriter struct {
	gin.ResponseWriter
	held    *reservation
	meter   *memory.Meter
	timeout time.Duration
	// largest is the longest write that has been paid for.
	largest int
	// refusal is set if the budget had no room. Nothing was written then.
	refusal error
}

func (w *replyWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *replyWriter) Write(data []byte) (written int, err error) {
	if len(data) >= chunkBytes && len(data) > w.largest && w.refusal == nil {
		// A large event is fetched beside the others, into a buffer that grows.
		cost := 3 * (len(data) - w.largest)
		if w.largest == 0 {
			cost += longReplyBytes
		}
		w.refusal, w.largest = w.meter.Charge(cost), len(data)
	}
	if w.refusal != nil {
		return 0, w.refusal
	}
	w.held.commit()
	for chunk := range slices.Chunk(data, chunkBytes) {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(w.timeout)) // fails only if the client has left
		var n int
		if !w.held.share.Send(w, func() { n, err = w.ResponseWriter.Write(chunk) }) {
			err = os.ErrDeadlineExceeded
		}
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}
