package ingestapi

import (
	"time"

	logsv1 "go.opentelemetry.io/proto/slim/otlp/collector/logs/v1"
	tracesv1 "go.opentelemetry.io/proto/slim/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
)

const (
	exportTracesMethod = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
	exportLogsMethod   = "/opentelemetry.proto.collector.logs.v1.LogsService/Export"
)

// signal is what is particular to one kind of export request.
type signal struct {
	*otlp.Signal
	// item names what becomes an event.
	item      string
	translate func(request otlp.Body, now time.Time, salt string, each func(otlp.Event) error) error
	// response is a full success if message is empty.
	response func(rejected int64, message string) proto.Message
}

var (
	traces = &signal{Signal: otlp.Traces, item: "span", translate: translateSpans, response: tracesResponse}
	logs   = &signal{Signal: otlp.Logs, item: "log record", translate: otlp.TranslateLogs, response: logsResponse}
)

// translateSpans needs no salt, since a span brings its own id.
func translateSpans(request otlp.Body, now time.Time, _ string, each func(otlp.Event) error) error {
	return otlp.Translate(request, now, each)
}

func tracesResponse(rejected int64, message string) proto.Message {
	response := &tracesv1.ExportTraceServiceResponse{}
	if message != "" {
		response.PartialSuccess = &tracesv1.ExportTracePartialSuccess{RejectedSpans: rejected, ErrorMessage: message}
	}
	return response
}

func logsResponse(rejected int64, message string) proto.Message {
	response := &logsv1.ExportLogsServiceResponse{}
	if message != "" {
		response.PartialSuccess = &logsv1.ExportLogsPartialSuccess{RejectedLogRecords: rejected, ErrorMessage: message}
	}
	return response
}
