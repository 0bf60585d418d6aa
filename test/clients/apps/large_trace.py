"""Sends one trace with a stock exporter, and prints its id.

The arguments are the transport, the number of steps below the root, and the bytes of text in each.
"""

import sys

from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as grpc
from opentelemetry.exporter.otlp.proto.http import trace_exporter as http
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import format_trace_id

transport = {"grpc": grpc, "http": http}[sys.argv[1]]
steps, text = int(sys.argv[2]), "x" * int(sys.argv[3])

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(transport.OTLPSpanExporter()))
tracer = provider.get_tracer(__name__)
with tracer.start_as_current_span("root") as root:
    for _ in range(steps):
        tracer.start_span("step", attributes={"input.value": text}).end()
provider.shutdown()
print(format_trace_id(root.get_span_context().trace_id))
