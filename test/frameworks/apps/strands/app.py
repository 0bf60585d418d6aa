import harness
from strands import Agent, ToolContext, tool
from strands.hooks import AfterToolCallEvent
from strands.models.openai import OpenAIModel
from strands.multiagent import Swarm
from telemetry import identify

WHO = identify(harness.USER, harness.CONVERSATION)
get_weather = tool(harness.get_weather)


@tool(context=True)
def book_hotel(city: str, tool_context: ToolContext) -> str:
    """Books a hotel in a city."""
    tool_context.interrupt("approval", reason=f"Book a hotel in {city}?")
    return harness.book_hotel(city)


@tool(name="researcher")
def research(task: str) -> str:
    """Gives a task to the researcher."""
    return str(agent("researcher", harness.RESEARCHER, get_weather)(task))


def raise_if_fatal(event: AfterToolCallEvent) -> None:
    """Strands tells the model of any error in a tool, unless a hook raises it."""
    if isinstance(event.exception, ConnectionError):
        raise event.exception


def agent(name: str, instructions: str, *tools: object) -> Agent:
    made = Agent(
        name=name,
        model=OpenAIModel(model_id="gpt-5-mini"),
        system_prompt=instructions,
        tools=list(tools),
        trace_attributes=WHO,
    )
    made.hooks.add_callback(AfterToolCallEvent, raise_if_fatal)
    return made


def run() -> str:
    planner = agent("planner", harness.PLANNER, get_weather, book_hotel, research)
    if harness.SCENARIO == "handoff":
        researcher = agent("researcher", harness.RESEARCHER, get_weather)
        swarm = Swarm([planner, researcher], trace_attributes=WHO)
        return str(swarm(harness.QUESTION).results["researcher"].result)
    limit = {"limits": {"turns": 2}} if harness.SCENARIO == "step-limit" else {}
    result = planner(harness.QUESTION, **limit)
    if result.stop_reason == "interrupt":
        raise harness.Interrupted
    if result.stop_reason != "end_turn":
        raise RuntimeError(result.stop_reason)
    return str(result)


harness.play(run)
