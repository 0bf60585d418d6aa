import harness
import loop
from anthropic import Anthropic
from anthropic.types import Message
from openllmetry import identify
from traceloop.sdk.decorators import agent, tool

client = Anthropic()


def complete(**request: object) -> Message:
    if harness.SCENARIO != "stream":
        return client.messages.create(model="claude-sonnet-4-6", max_tokens=1024, **request)
    with client.messages.stream(model="claude-sonnet-4-6", max_tokens=1024, **request) as stream:
        for _ in stream:
            pass
        return stream.get_final_message()


def converse(instructions: str, question: str, tools: loop.Tools) -> str:
    messages = [{"role": "user", "content": question}]
    offered = [{"name": name, "input_schema": loop.schema(name)} for name in tools]
    for _ in loop.steps():
        block = complete(system=instructions, messages=messages, tools=offered).content[0]
        if block.type == "text":
            break
        result = {
            "type": "tool_result",
            "tool_use_id": block.id,
            "content": loop.use(tools, block.name, block.input),
        }
        messages += [
            {"role": "assistant", "content": [block.model_dump(exclude_none=True)]},
            {"role": "user", "content": [result]},
        ]
    return block.text


def run() -> str:
    identify(harness.USER, harness.CONVERSATION)
    if harness.LONE:
        return converse(harness.PLANNER, harness.QUESTION, {})
    return loop.team(converse, agent=agent, tool=tool)(harness.QUESTION)


harness.play(run)
