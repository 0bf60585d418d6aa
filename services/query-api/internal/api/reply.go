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

	// longReplyBytes is about what a long reply holds in events that are fetched and not yet sent: 1.5 MiB.
	longReplyBytes = 1536 << 10
)

// replyWriter keeps slow readers from filling a pod's memory.
type replyWriter struct {
	gin.ResponseWriter
	held    *reservation
	meter   *memory.Meter
	timeout time.Duration
	// largest is the longest write that has been charged to the meter.
	largest int
	// refusal is set if the budget had no room. Nothing was written then.
	refusal error
}

func (w *replyWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *replyWriter) Write(data []byte) (written int, err error) {
	if len(data) >= chunkBytes && len(data) > w.largest && w.refusal == nil {
		// A large event is fetched beside the others, into a buffer that grows, and so costs about three times its size.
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
		kept := w.held.share.Send(w, func() { n, err = w.ResponseWriter.Write(chunk) })
		if !kept {
			err = os.ErrDeadlineExceeded
		}
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}
