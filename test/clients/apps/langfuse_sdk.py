"""Traces and scores a run with Langfuse's SDK. Prints its link, and why a prompt cannot be had."""

import logging

from langfuse import get_client, observe, propagate_attributes
from langfuse.api import NotFoundError

langfuse = get_client()
assert langfuse.auth_check()


@observe(as_type="agent")
def planner(question: str) -> str:
    with langfuse.start_as_current_observation(
        name="chat", as_type="generation", model="gpt-4o", input=question
    ) as call:
        call.update(output="A hat.", usage_details={"input": 100, "output": 20})
        call.score(name="relevance", value=0.25)
    langfuse.score_current_trace(name="thumbs", value=1, data_type="BOOLEAN", comment="Quick.")
    print(langfuse.get_trace_url())
    return "A hat."


with propagate_attributes(user_id="user-7", session_id="chat-42"):
    planner("What should I pack?")
langfuse.create_score(session_id="chat-42", name="tone", value="kind", data_type="CATEGORICAL")
langfuse.flush()

logging.disable()  # the SDK also logs what follows
assert langfuse.get_prompt("greeting", fallback="Hello").compile() == "Hello"
try:
    langfuse.get_prompt("greeting")
except NotFoundError as refusal:
    print(refusal)
