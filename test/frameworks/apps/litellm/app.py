from functools import partial

import harness
import litellm
import loop
import telemetry  # noqa: F401
from turn import turn

chat = loop.Chat(partial(litellm.completion, user=harness.USER))


def run() -> str:
    if harness.LONE:
        return chat(harness.PLANNER, harness.QUESTION, {})
    with turn(harness.USER, harness.CONVERSATION):
        return loop.team(chat)(harness.QUESTION)


harness.play(run)
