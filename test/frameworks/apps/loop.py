"""A hand-written agent, for the libraries that watch a model's client and have no agents."""

import json
from collections.abc import Callable, Iterable
from typing import Any

import harness

Message = dict[str, Any]
Tools = dict[str, Callable[..., str]]
# Marks a function as the agent or the tool of a name, in the way of the library that watches.
Mark = Callable[[str], Callable[[Callable[..., str]], Callable[..., str]]]

MAX_STEPS = 2 if harness.SCENARIO == "step-limit" else 5


def unmarked(_: str) -> Callable[[Callable[..., str]], Callable[..., str]]:
    return lambda function: function


def team(
    converse: Callable[[str, str, Tools], str], agent: Mark = unmarked, tool: Mark = unmarked
) -> Callable[[str], str]:
    """Returns the planner. converse(instructions, question, tools) is a provider's loop."""
    get_weather = tool("get_weather")(harness.get_weather)

    @agent("researcher")
    def researcher(task: str) -> str:
        return converse(harness.RESEARCHER, task, {"get_weather": get_weather})

    @agent("planner")
    def planner(question: str) -> str:
        return converse(
            harness.PLANNER, question, {"get_weather": get_weather, "researcher": researcher}
        )

    return planner


def schema(tool: str) -> dict[str, Any]:
    parameter = "task" if tool == "researcher" else "city"
    return {
        "type": "object",
        "properties": {parameter: {"type": "string"}},
        "required": [parameter],
    }


def use(tools: Tools, name: str, arguments: dict[str, str]) -> str:
    try:
        return tools[name](**arguments)
    except harness.UnknownCity as error:
        return f"Error: {error}"


def steps() -> Iterable[int]:
    yield from range(MAX_STEPS)
    raise RuntimeError("the agent ran out of steps")


class Chat:
    """The loop over OpenAI's Chat Completions, or over a function of the same shape."""

    def __init__(self, create: Callable[..., Any]) -> None:
        self.create = create

    def __call__(self, instructions: str, question: str, tools: Tools) -> str:
        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": question},
        ]
        offered = [
            {"type": "function", "function": {"name": name, "parameters": schema(name)}}
            for name in tools
        ]
        for _ in steps():
            reply = self.complete(messages=list(messages), **({"tools": offered} if tools else {}))
            if not reply.get("tool_calls"):
                break
            messages.append(reply)
            for call in reply["tool_calls"]:
                result = use(
                    tools, call["function"]["name"], json.loads(call["function"]["arguments"])
                )
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        return reply["content"]

    def complete(self, **request: object) -> Message:
        if harness.SCENARIO != "stream":
            completion = self.create(model="gpt-5-mini", **request)
            return completion.choices[0].message.model_dump(exclude_none=True)
        stream = self.create(
            model="gpt-5-mini", stream=True, stream_options={"include_usage": True}, **request
        )
        deltas = [choice.delta for chunk in stream for choice in chunk.choices]
        return {
            "role": "assistant",
            "content": "".join(delta.content or "" for delta in deltas),
            # The scripted model sends each tool call in one piece.
            "tool_calls": [
                call.model_dump(exclude={"index"})
                for delta in deltas
                for call in delta.tool_calls or []
            ],
        }
