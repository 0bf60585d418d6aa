"""A Pydantic AI agent whose run is traced. Give it AEP_API_KEY, and AEP_SERVER if not aep dev's."""

import os

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_ai import Agent, InstrumentationSettings
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

# These lines are all that your own agent needs.
url = os.environ.get("AEP_SERVER", "http://localhost:8787")
exporter = OTLPSpanExporter(f"{url}/v1/traces", headers={"x-api-key": os.environ["AEP_API_KEY"]})
provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(exporter))
Agent.instrument_all(InstrumentationSettings(tracer_provider=provider))


def script(messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
    """Plays the model, so that you need no account. It is priced by the name that it is given."""
    if len(messages) == 1:
        return ModelResponse([ToolCallPart("forecast", {"city": "Lisbon"})])
    return ModelResponse([TextPart("Pack a hat: Lisbon will be sunny, at 28 degrees.")])


def forecast(city: str) -> str:
    """Tomorrow's weather in a city."""
    return f"{city}: sunny, 28 C"


agent = Agent(FunctionModel(script, model_name="gpt-4o"), name="packer", tools=[forecast])
print(agent.run_sync("What should I pack for Lisbon?").output)
provider.shutdown()
