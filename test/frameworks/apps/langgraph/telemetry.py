from langchain_core.runnables import RunnableConfig
from openinference.instrumentation.langchain import LangChainInstrumentor
from tracing import provider

LangChainInstrumentor().instrument(tracer_provider=provider)


def identify(user: str, conversation: str) -> RunnableConfig:
    """Use as graph.invoke(state, identify(user, conversation))."""
    return {"configurable": {"thread_id": conversation}, "metadata": {"user_id": user}}
