package ingestapi

import (
	"bytes"
	"io"
	"net/http"
	"runtime"
	"strings"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/gin-gonic/gin"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

// inflateWait is how long a body may queue for a decoder.
const inflateWait = 2 * time.Second

// inflating bounds the decoders at work, whose windows the budget does not see.
var inflating = make(chan struct{}, runtime.GOMAXPROCS(0))

var decoders = map[string]func(io.Reader) (io.ReadCloser, error){
	"gzip":    func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
	"deflate": zlib.NewReader,
	"br":      func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(brotli.NewReader(r)), nil },
	"zstd": func(r io.Reader) (io.ReadCloser, error) {
		decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(aep.MaxBatchBytes))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	},
}

// readBody returns a request's body, decompressed and without a byte order
// mark, whatever its content type says. limit applies after decompression.
func readBody(c *gin.Context, limit int, held *httpapi.Share) ([]byte, error) {
	encoding := strings.ToLower(c.GetHeader("Content-Encoding"))
	newDecoder, compressed := decoders[encoding]
	if !compressed && encoding != "" && encoding != "identity" {
		return nil, httpapi.Refusal(http.StatusUnsupportedMediaType, "Content-Encoding must be gzip, zstd, deflate or br.")
	}
	body, err := held.ReadBody(c, limit)
	if err == nil && compressed {
		body, err = inflate(newDecoder, body, limit, held)
	}
	return bytes.TrimPrefix(body, []byte("\ufeff")), err
}

func inflate(newDecoder func(io.Reader) (io.ReadCloser, error), compressed []byte, limit int, held *httpapi.Share) ([]byte, error) {
	select {
	case inflating <- struct{}{}:
		defer func() { <-inflating }()
	case <-time.After(inflateWait):
		return nil, httpapi.Unavailable("The server has too many bodies to decompress. Send the request again.", nil)
	}
	decoder, err := newDecoder(bytes.NewReader(compressed))
	if err != nil {
		return nil, httpapi.Unreadable(err)
	}
	defer decoder.Close()
	body, err := held.ReadAll(decoder, 4*len(compressed), limit)
	if err == nil {
		held.Give(len(compressed))
	}
	return body, httpapi.Unreadable(err)
}
