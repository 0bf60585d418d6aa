import harness
from graphs import run
from telemetry import identify

harness.play(lambda: run(identify(harness.USER, harness.CONVERSATION)))
