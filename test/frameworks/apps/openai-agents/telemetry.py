from contextlib import AbstractContextManager

from openinference.instrumentation import using_attributes
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
from tracing import provider

# This replaces the SDK's own exporter, so no trace goes to OpenAI.
OpenAIAgentsInstrumentor().instrument(tracer_provider=provider)


def identify(user: str, conversation: str) -> AbstractContextManager[object]:
    """Run the agent inside `with identify(user, conversation):`."""
    return using_attributes(user_id=user, session_id=conversation)
