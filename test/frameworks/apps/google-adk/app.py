import asyncio

import harness
import telemetry  # noqa: F401
from google.adk.agents import Agent, RunConfig
from google.adk.agents.run_config import StreamingMode
from google.adk.models import Gemini
from google.adk.runners import InMemoryRunner
from google.adk.tools import AgentTool, FunctionTool
from google.genai import types

model = Gemini(model="gemini-2.5-flash", retry_options=types.HttpRetryOptions(attempts=2))


def get_weather(city: str) -> dict[str, str]:
    """Returns today's weather in a city."""
    try:
        return {"status": "success", "report": harness.get_weather(city)}
    except harness.UnknownCity as error:
        # An exception would end the run, so ADK's manual has tools return their errors.
        return {"status": "error", "error_message": str(error)}


researcher = Agent(
    name="researcher", model=model, instruction=harness.RESEARCHER, tools=[get_weather]
)
tools = [get_weather, FunctionTool(harness.book_hotel, require_confirmation=True)]
team = {"tools": [*tools, AgentTool(researcher)]}
if harness.SCENARIO == "handoff":
    team = {"tools": tools, "sub_agents": [researcher]}
planner = Agent(name="planner", model=model, instruction=harness.PLANNER, **team)


async def run() -> str:
    runner = InMemoryRunner(planner, app_name="trips")
    who = {"user_id": harness.USER, "session_id": harness.CONVERSATION}
    await runner.session_service.create_session(app_name="trips", **who)
    config = {
        "step-limit": RunConfig(max_llm_calls=2),
        "stream": RunConfig(streaming_mode=StreamingMode.SSE),
    }.get(harness.SCENARIO)
    question = types.UserContent(harness.QUESTION)
    events = [
        event async for event in runner.run_async(new_message=question, run_config=config, **who)
    ]
    if any(event.long_running_tool_ids for event in events):
        raise harness.Interrupted
    return events[-1].content.parts[0].text


harness.play(lambda: asyncio.run(run()))
