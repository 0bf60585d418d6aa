import os

from traceloop.sdk import Traceloop

Traceloop.init("trips", api_endpoint=os.environ["AEP_SERVER"], api_key=os.environ["AEP_API_KEY"])


def identify(user: str, conversation: str) -> None:
    """Call this before each run."""
    Traceloop.set_association_properties({"user_id": user, "session_id": conversation})
