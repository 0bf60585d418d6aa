"""What the Python apps share: the recorder's brief, the tools' work, and the report of the run."""

import json
import os
import socket
import threading
import traceback
from collections.abc import Callable
from http.client import HTTPConnection

import uvicorn
from fastapi import FastAPI

_brief = json.loads(os.environ["BRIEF"])
SCENARIO: str = _brief["scenario"]
# A lone call has no agent, and no span, around it.
LONE = SCENARIO.startswith("lone-")
QUESTION: str = _brief["question"]
USER: str = _brief["user"]
CONVERSATION: str = _brief["conversation"]
PLANNER: str = _brief["instructions"]["planner"]
RESEARCHER: str = _brief["instructions"]["researcher"]


class UnknownCity(LookupError):
    """A mistake that the model is told of, so that it can try again."""


class Blocked(Exception):
    """The framework told the app that the guardrail of this name stopped the run."""


class Interrupted(Exception):
    """The framework told the app that the run waits for a person."""


def get_weather(city: str) -> str:
    """Returns today's weather in a city."""
    behaviour = _brief["weather"][city]
    _report(tool={"name": "get_weather", "arguments": {"city": city}, **behaviour})
    if "error" in behaviour:
        raise (ConnectionError if behaviour["fatal"] else UnknownCity)(behaviour["error"])
    return behaviour["result"]


def book_hotel(city: str) -> str:
    """Books a hotel in a city."""
    _report(tool={"name": "book_hotel", "arguments": {"city": city}, "result": "booked"})
    return "booked"


def play(run: Callable[[], str], *, instrument_web: bool = True) -> None:
    """Runs the agent, from a web handler if the scenario has one, and reports how it ended."""
    if SCENARIO == "web-crash":
        _serve_once(run, instrument_web)
    else:
        _observe(run)


def _observe(run: Callable[[], str]) -> str:
    try:
        answer = run()
    except Blocked as block:
        _report(outcome="blocked", text=str(block))
    except Interrupted:
        _report(outcome="interrupted")
    except Exception as error:  # noqa: BLE001 - each framework has errors of its own
        traceback.print_exc()
        _report(outcome="crashed", text=str(error))
    else:
        _report(outcome="answered", text=answer)
        return answer
    return "Sorry, something went wrong."


def _serve_once(run: Callable[[], str], instrument: bool) -> None:
    """The handler catches the crash and answers 200, so its own span shows nothing wrong."""
    app = FastAPI()

    @app.post("/chat")
    def chat() -> dict[str, str]:
        return {"reply": _observe(run)}

    if instrument:
        from opentelemetry.instrumentation.fastapi import FastAPIInstrumentor

        FastAPIInstrumentor.instrument_app(app)

    listener = socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        client = HTTPConnection(*listener.getsockname())
        client.request("POST", "/chat")
        client.getresponse().read()
    finally:
        server.should_exit = True
        thread.join()


def _report(**entry: object) -> None:
    with open(os.environ["REPORT"], "a") as report:
        print(json.dumps(entry), file=report)
