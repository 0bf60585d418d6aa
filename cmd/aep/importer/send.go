package importer

import (
	"context"
	"errors"
	"fmt"

	traces "go.opentelemetry.io/proto/slim/otlp/collector/trace/v1"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// sender makes a request of each kind of batch.
type sender[Tag any] struct {
	client *aep.Client
	Results[Tag]
}

func (s sender[Tag]) events(ctx context.Context, b batch[Tag]) error {
	results, err := s.client.EmitJSON(ctx, b.items)
	for i, result := range results {
		switch {
		case result.Err != nil:
			s.Refused(b.tags[i], 1, result.Err)
		case result.Duplicate:
			s.Stored(0, 1)
		default:
			s.Stored(1, 0)
		}
	}
	return err
}

func (s sender[Tag]) spans(ctx context.Context, b batch[Tag]) error {
	return s.export(ctx, "/v1/traces", b)
}

func (s sender[Tag]) logs(ctx context.Context, b batch[Tag]) error {
	return s.export(ctx, "/v1/logs", b)
}

// export sends the batch's text, since in protobuf requests that follow each other are one.
func (s sender[Tag]) export(ctx context.Context, path string, b batch[Tag]) error {
	reply, duplicates, err := s.client.ExportOTLP(ctx, path, b.text)
	if refusal, ok := errors.AsType[*aep.APIError](err); ok {
		var cause status.Status
		if proto.Unmarshal(refusal.Body, &cause) == nil && cause.GetMessage() != "" {
			refusal.Message = cause.GetMessage()
		}
	}
	if err != nil {
		return err
	}
	var response traces.ExportTraceServiceResponse // that for logs has the same fields
	if err := proto.Unmarshal(reply, &response); err != nil {
		return fmt.Errorf("the reply is not an OTLP server's; check the URL: %w", err)
	}
	refused := int(response.GetPartialSuccess().GetRejectedSpans())
	if refused > 0 {
		s.Refused(b.tags[0], refused, fmt.Errorf("the server refused %d of the %d from here on. %s", refused, b.records, response.GetPartialSuccess().GetErrorMessage()))
	}
	s.Stored(b.records-refused-duplicates, duplicates)
	return nil
}
