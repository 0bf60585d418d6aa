from contextlib import AbstractContextManager

from tracing import provider


def turn(user: str, conversation: str) -> AbstractContextManager[object]:
    """The model calls inside `with turn(user, conversation):` are one run."""
    attributes = {"user.id": user, "gen_ai.conversation.id": conversation}
    return provider.get_tracer("trips").start_as_current_span("turn", attributes=attributes)
