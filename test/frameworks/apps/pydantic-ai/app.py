from collections.abc import AsyncIterable

import harness
from pydantic_ai import Agent, DeferredToolRequests, ModelRetry, RunContext, Tool, UsageLimits
from telemetry import identify

MODEL = "openai:gpt-5-mini"


def get_weather(city: str) -> str:
    """Returns today's weather in a city."""
    try:
        return harness.get_weather(city)
    except harness.UnknownCity as error:
        raise ModelRetry(str(error)) from error


async def research(context: RunContext, task: str) -> str:
    """Gives a task to the researcher."""
    return (await researcher.run(task, usage=context.usage)).output


async def drain(_: RunContext, events: AsyncIterable[object]) -> None:
    async for _event in events:
        pass


researcher = Agent(MODEL, name="researcher", instructions=harness.RESEARCHER, tools=[get_weather])
planner = Agent(
    MODEL,
    name="planner",
    instructions=harness.PLANNER,
    output_type=[str, DeferredToolRequests],
    tools=[
        get_weather,
        Tool(research, name="researcher"),
        Tool(harness.book_hotel, requires_approval=True),
    ],
)


def run() -> str:
    options = {
        "step-limit": {"usage_limits": UsageLimits(request_limit=2)},
        "stream": {"event_stream_handler": drain},
    }.get(harness.SCENARIO, {})
    result = planner.run_sync(
        harness.QUESTION, **identify(harness.USER, harness.CONVERSATION), **options
    )
    if isinstance(result.output, DeferredToolRequests):
        raise harness.Interrupted
    return result.output


harness.play(run)
