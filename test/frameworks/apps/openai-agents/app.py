import asyncio

import harness
from agents import (
    Agent,
    GuardrailFunctionOutput,
    OutputGuardrailTripwireTriggered,
    RunContextWrapper,
    Runner,
    function_tool,
    output_guardrail,
)
from telemetry import identify

MODEL = "gpt-5-mini"

# By default the model is told of any error in a tool. With no such function, the error ends the run.
fatal = {"failure_error_function": None} if harness.SCENARIO.endswith("crash") else {}
get_weather = function_tool(harness.get_weather, **fatal)


@output_guardrail
def no_addresses(_: RunContextWrapper, __: Agent, output: str) -> GuardrailFunctionOutput:
    return GuardrailFunctionOutput(output_info=None, tripwire_triggered="@" in output)


researcher = Agent(
    name="researcher", model=MODEL, instructions=harness.RESEARCHER, tools=[get_weather]
)
planner = Agent(
    name="planner",
    model=MODEL,
    instructions=harness.PLANNER,
    tools=[
        get_weather,
        researcher.as_tool("researcher", "Gives a task to the researcher."),
        function_tool(harness.book_hotel, needs_approval=True),
    ],
    handoffs=[researcher],
    output_guardrails=[no_addresses],
)


async def run() -> str:
    limit = {"max_turns": 2} if harness.SCENARIO == "step-limit" else {}
    try:
        with identify(harness.USER, harness.CONVERSATION):
            if harness.SCENARIO == "stream":
                result = Runner.run_streamed(planner, harness.QUESTION)
                async for _ in result.stream_events():
                    pass
            else:
                result = await Runner.run(planner, harness.QUESTION, **limit)
    except OutputGuardrailTripwireTriggered as tripped:
        raise harness.Blocked(tripped.guardrail_result.guardrail.get_name()) from tripped
    if result.interruptions:
        raise harness.Interrupted
    return result.final_output


harness.play(lambda: asyncio.run(run()))
