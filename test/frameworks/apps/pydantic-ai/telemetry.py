from pydantic_ai import Agent, InstrumentationSettings
from tracing import provider

Agent.instrument_all(InstrumentationSettings(tracer_provider=provider))


def identify(user: str, conversation: str) -> dict[str, object]:
    """Use as agent.run(question, **identify(user, conversation))."""
    return {"conversation_id": conversation, "metadata": {"user_id": user}}
