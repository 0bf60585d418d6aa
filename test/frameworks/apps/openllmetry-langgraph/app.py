import harness
from graphs import run
from openllmetry import identify


def identified_run() -> str:
    identify(harness.USER, harness.CONVERSATION)
    return run({"configurable": {"thread_id": harness.CONVERSATION}})


harness.play(identified_run)
