import harness
import loop
from langfuse import observe
from langfuse.openai import OpenAI
from telemetry import identify, langfuse

chat = loop.Chat(OpenAI().chat.completions.create)


@observe(as_type="guardrail")
def no_addresses(answer: str) -> str:
    if "@" in answer:
        raise harness.Blocked("no_addresses")
    return answer


def guarded(instructions: str, question: str, tools: loop.Tools) -> str:
    return no_addresses(chat(instructions, question, tools))


planner = loop.team(
    guarded if harness.SCENARIO == "guardrail" else chat,
    agent=lambda name: observe(name=name, as_type="agent"),
    tool=lambda name: observe(name=name, as_type="tool"),
)


def run() -> str:
    with identify(harness.USER, harness.CONVERSATION):
        if harness.LONE:
            return chat(harness.PLANNER, harness.QUESTION, {})
        return planner(harness.QUESTION)


harness.play(run)
langfuse.flush()
