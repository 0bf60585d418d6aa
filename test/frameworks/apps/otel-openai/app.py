import harness
import loop
import telemetry  # noqa: F401
from openai import OpenAI
from turn import turn

chat = loop.Chat(OpenAI().chat.completions.create)


def run() -> str:
    if harness.LONE:
        return chat(harness.PLANNER, harness.QUESTION, {})
    with turn(harness.USER, harness.CONVERSATION):
        return loop.team(chat)(harness.QUESTION)


harness.play(run)
