import harness
import telemetry  # noqa: F401
from graphs import run

config = {
    "configurable": {"thread_id": harness.CONVERSATION},
    "metadata": {"user_id": harness.USER},
}
# The SDK has nothing for web frameworks.
harness.play(lambda: run(config), instrument_web=False)
