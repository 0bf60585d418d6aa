"""Sends spans, logs and metrics to one endpoint, by HTTP or gRPC, and prints the trace id."""

import logging
import sys

from opentelemetry.exporter.otlp.proto.grpc import _log_exporter as grpc_logs
from opentelemetry.exporter.otlp.proto.grpc import metric_exporter as grpc_metrics
from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as grpc_spans
from opentelemetry.exporter.otlp.proto.http import _log_exporter as http_logs
from opentelemetry.exporter.otlp.proto.http import metric_exporter as http_metrics
from opentelemetry.exporter.otlp.proto.http import trace_exporter as http_spans
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import format_trace_id

logging.basicConfig(level=logging.WARNING)
spans, logs, metrics = {
    "grpc": (grpc_spans, grpc_logs, grpc_metrics),
    "http": (http_spans, http_logs, http_metrics),
}[sys.argv[1]]

tracers, loggers = TracerProvider(), LoggerProvider()
tracers.add_span_processor(BatchSpanProcessor(spans.OTLPSpanExporter()))
# With a second exporter, every record is sent twice.
for _ in range(2):
    loggers.add_log_record_processor(BatchLogRecordProcessor(logs.OTLPLogExporter()))
meters = MeterProvider([PeriodicExportingMetricReader(metrics.OTLPMetricExporter())])
logger = loggers.get_logger(__name__)

logger.emit(body="Starting", severity_text="INFO", timestamp=1780660800 * 10**9)
with tracers.get_tracer(__name__).start_as_current_span(
    "chat", attributes={"gen_ai.operation.name": "chat"}
) as span:
    for _ in range(2):
        logger.emit(event_name="gen_ai.user.message", body={"content": "Rain in 東京?"})
    logger.emit(event_name="gen_ai.choice", body={"index": 0, "message": {"content": "Yes."}})
meters.get_meter(__name__).create_counter("calls").add(1)

for provider in (loggers, tracers, meters):
    provider.shutdown()
print(format_trace_id(span.get_span_context().trace_id))
