# Strands takes the global provider. Its own StrandsTelemetry() works too, but reports
# Strands' version as your release.
import tracing  # noqa: F401


def identify(user: str, conversation: str) -> dict[str, str]:
    """Use as Agent(trace_attributes=identify(user, conversation))."""
    return {"user.id": user, "session.id": conversation}
