package aep

import (
	"context"
	"io"
	"net/http"
	"strconv"
)

const (
	// ImportHeader with the value "true" marks a request as history.
	ImportHeader = "X-AEP-Import"
	// DuplicatesHeader says how many spans or log records of an import's request the server knows that it had.
	DuplicatesHeader = "X-AEP-Duplicates"
)

// WithImport marks all that is sent as history. It calls no webhook, and the
// server takes it only as fast as leaves live events undelayed.
func WithImport() Option { return func(c *Client) { c.imports = true } }

// ExportOTLP sends an OpenTelemetry export request in protobuf to /v1/traces or /v1/logs, with the
// client's retries. It returns the response, also in protobuf, and for an import the number of duplicates.
func (c *Client) ExportOTLP(ctx context.Context, path string, export []byte) (response []byte, duplicates int, err error) {
	r := request{method: http.MethodPost, path: path, body: export, contentType: "application/x-protobuf"}
	c.compressBody(&r)
	err = c.retry.run(ctx, func() error {
		body, err := c.open(ctx, r)
		if err != nil {
			return err
		}
		defer body.Close()
		duplicates, _ = strconv.Atoi(body.header.Get(DuplicatesHeader)) // 0 without the header
		response, err = io.ReadAll(body)
		return err
	})
	return response, duplicates, err
}
