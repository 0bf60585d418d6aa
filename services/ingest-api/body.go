package ingestapi

import (
	"bufio"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/gin-gonic/gin"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

const (
	// roomWait is how long a request may queue for memory or a decoder. With the
	// pause after a refusal, two such waits fit in an OTLP exporter's deadline.
	roomWait = 4 * time.Second
	// spoolBytes bounds temporary files. One tenant's half holds three of the
	// largest requests, or one in JSON beside the protobuf that it becomes.
	spoolBytes = 2 << 30
	// decoderBytes is the largest window that a decoder may need.
	decoderBytes = 32 << 20
)

// newDecoderBudget lets one tenant keep every core busy, and leaves as much for others.
func newDecoderBudget() *httpapi.Budget {
	return httpapi.NewBudget(2 * runtime.GOMAXPROCS(0) * decoderBytes)
}

type newDecoder func(io.Reader) (io.ReadCloser, error)

var decoders = map[string]newDecoder{
	"gzip":    func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
	"deflate": zlib.NewReader,
	"br":      func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(brotli.NewReader(r)), nil },
	"zstd":    newZstdReader,
}

// zstdDecoders saves allocating a window, which may be far larger than the body, for each request.
var zstdDecoders = sync.Pool{New: func() any {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(decoderBytes)) // the options are valid
	return decoder
}}

type zstdReader struct{ *zstd.Decoder }

func newZstdReader(r io.Reader) (io.ReadCloser, error) {
	decoder, _ := zstdDecoders.Get().(*zstd.Decoder)
	return zstdReader{decoder}, decoder.Reset(r)
}

func (r zstdReader) Close() error {
	defer zstdDecoders.Put(r.Decoder)
	return r.Reset(nil)
}

// readBody returns a request's body, decompressed, whatever its content type
// says. limit applies after decompression. The caller must close the body.
func (s *Service) readBody(c *gin.Context, tenant string, limit int) (*httpapi.Spool, error) {
	encoding := strings.ToLower(c.GetHeader("Content-Encoding"))
	decoder := decoders[encoding]
	if decoder == nil && encoding != "" && encoding != "identity" {
		return nil, httpapi.Refusal(http.StatusUnsupportedMediaType, "Content-Encoding must be gzip, zstd, deflate or br.")
	}
	body, err := s.bodies.ReadBody(c, tenant, limit)
	if err != nil || decoder == nil {
		return body, err
	}
	return s.inflate(tenant, decoder, body, limit)
}

// inflate closes compressed, and returns what it held.
func (s *Service) inflate(tenant string, open newDecoder, compressed *httpapi.Spool, limit int) (*httpapi.Spool, error) {
	defer compressed.Close()
	window, err := s.decoding.Admit(tenant, decoderBytes, roomWait)
	if err != nil {
		return nil, err
	}
	defer window.Release()
	decoder, err := open(bufio.NewReader(io.NewSectionReader(compressed, 0, int64(compressed.Len()))))
	if err != nil {
		return nil, httpapi.Unreadable(err)
	}
	defer decoder.Close()
	return s.bodies.Create(tenant, func(body *httpapi.Spool) error {
		const likelyRatio = 4 // a guess, which only sizes the first buffers
		return httpapi.Unreadable(body.Fill(decoder, likelyRatio*compressed.Len(), limit))
	})
}
