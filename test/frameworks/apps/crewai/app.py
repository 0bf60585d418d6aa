import harness
from crewai import LLM, Agent, Crew, Task, TaskOutput
from crewai.tools import tool
from telemetry import identify

get_weather = tool("get_weather")(harness.get_weather)


def no_addresses(output: TaskOutput) -> tuple[bool, str]:
    return (False, "no_addresses") if "@" in output.raw else (True, output.raw)


def agent(role: str, instructions: str, **options: object) -> Agent:
    return Agent(
        role=role,
        goal=instructions,
        backstory="",
        llm=LLM("openai/gpt-5-mini", stream=harness.SCENARIO == "stream"),
        tools=[get_weather],
        # By default an agent starts its whole task again after an error, twice.
        max_retry_limit=0,
        cache=False,
        # By default the model is told of any error in a tool.
        tool_failure_policy="raise" if harness.SCENARIO.endswith("crash") else None,
        **options,
    )


def run() -> str:
    limit = {"max_iter": 2} if harness.SCENARIO == "step-limit" else {}
    planner = agent("planner", harness.PLANNER, allow_delegation=True, **limit)
    guard = (
        {"guardrail": no_addresses, "guardrail_max_retries": 0}
        if harness.SCENARIO == "guardrail"
        else {}
    )
    task = Task(
        description=harness.QUESTION, expected_output="One sentence.", agent=planner, **guard
    )
    crew = Crew(
        name="trips",
        agents=[planner, agent("researcher", harness.RESEARCHER)],
        tasks=[task],
        cache=False,
    )
    with identify(harness.USER, harness.CONVERSATION):
        try:
            return crew.kickoff().raw
        except Exception as error:
            if "guardrail" in str(error):
                raise harness.Blocked("no_addresses") from error
            raise


harness.play(run)
