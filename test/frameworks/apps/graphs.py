"""The LangGraph agents, which several instrumentations watch."""

import harness
from langchain.agents import create_agent
from langchain.agents.middleware import PIIDetectionError, PIIMiddleware
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import ToolException, tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, interrupt


@tool
def get_weather(city: str) -> str:
    """Returns today's weather in a city."""
    try:
        return harness.get_weather(city)
    except harness.UnknownCity as error:
        raise ToolException(str(error)) from error


get_weather.handle_tool_error = True


@tool
def book_hotel(city: str) -> str:
    """Books a hotel in a city."""
    interrupt(f"Book a hotel in {city}?")
    return harness.book_hotel(city)


@tool
def transfer_to_researcher() -> Command:
    """Hands the conversation to the researcher."""
    return Command(goto="researcher", graph=Command.PARENT)


def build() -> CompiledStateGraph:
    model = ChatOpenAI(model="gpt-5-mini", stream_usage=True)
    researcher = create_agent(
        model, [get_weather], system_prompt=harness.RESEARCHER, name="researcher"
    )

    @tool("researcher")
    def research(task: str) -> str:
        """Gives a task to the researcher."""
        return researcher.invoke({"messages": [("user", task)]})["messages"][-1].text

    guard = PIIMiddleware("email", strategy="block", apply_to_input=False, apply_to_output=True)
    planner = create_agent(
        model,
        [get_weather, research, book_hotel, transfer_to_researcher],
        system_prompt=harness.PLANNER,
        name="planner",
        middleware=[guard] if harness.SCENARIO == "guardrail" else [],
        checkpointer=InMemorySaver() if harness.SCENARIO == "interrupt" else None,
    )
    if harness.SCENARIO != "handoff":
        return planner
    team = StateGraph(MessagesState)
    team.add_node("planner", planner, destinations=("researcher",))
    team.add_node("researcher", researcher)
    team.add_edge(START, "planner")
    return team.compile()


def run(config: RunnableConfig) -> str:
    if harness.SCENARIO == "step-limit":
        config = {**config, "recursion_limit": 4}
    graph, question = build(), {"messages": [("user", harness.QUESTION)]}
    try:
        if harness.SCENARIO == "stream":
            *_, (_, state) = graph.stream(question, config, stream_mode=["messages", "values"])
        else:
            state = graph.invoke(question, config)
    except PIIDetectionError as error:
        raise harness.Blocked(error.pii_type) from error
    if "__interrupt__" in state:
        raise harness.Interrupted
    return state["messages"][-1].text
