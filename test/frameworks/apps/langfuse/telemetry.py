from contextlib import AbstractContextManager

from langfuse import Langfuse, propagate_attributes
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

# The client wants keys of its own, which this exporter does not send.
langfuse = Langfuse(public_key="unused", secret_key="unused", span_exporter=OTLPSpanExporter())


def identify(user: str, conversation: str) -> AbstractContextManager[object]:
    """Call the observed functions inside `with identify(user, conversation):`."""
    return propagate_attributes(user_id=user, session_id=conversation)
