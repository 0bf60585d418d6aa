from contextlib import AbstractContextManager

from openinference.instrumentation import using_attributes
from openinference.instrumentation.crewai import CrewAIInstrumentor
from openinference.instrumentation.openai import OpenAIInstrumentor
from tracing import provider

CrewAIInstrumentor().instrument(tracer_provider=provider)
# Model calls come from the instrumentation of the provider's own client.
OpenAIInstrumentor().instrument(tracer_provider=provider)


def identify(user: str, conversation: str) -> AbstractContextManager[object]:
    """Kick the crew off inside `with identify(user, conversation):`."""
    return using_attributes(user_id=user, session_id=conversation)
