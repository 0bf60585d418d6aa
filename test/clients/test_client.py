"""The official client sends signed events and reads them back with no pause in between."""

import asyncio
import json
from collections.abc import Callable, Iterator
from typing import Any

import pytest
from aep import (
    AEPAuthError,
    AEPClient,
    AEPNotFoundError,
    AEPValidationError,
    AsyncAEPClient,
    create_event,
    sign_event,
    verify_signature,
)

Json = dict[str, Any]

SECRET = "a shared secret, größer als ASCII"
TRACE = "trc_report"
PARENTS = {
    "ses_planner": None,
    "ses_researcher": "ses_planner",
    "ses_reader": "ses_researcher",
    "ses_writer": "ses_planner",
}

# Values that Python writes or orders differently from JavaScript, whose form the protocol signs.
AWKWARD_PAYLOADS: dict[str, Json] = {
    "whole floats": {"temperature": 1.0, "zero": -0.0, "weights": [0.0, 100.0]},
    "exponents": {"small": 1e-07, "smallish": 1e-05, "large": 1e16, "larger": 1.5e300},
    "64-bit integers": {"span": 2**63 - 1, "unsigned": 2**64 - 1},
    "digits as keys": {"ranks": {"10": "c", "9": "b", "1": "a", "a": "d"}},
    "integers as keys": {"ranks": {10: "c", 9: "b", 1: "a"}},
    "non-ASCII text": {"text": "Zoë, 東京, مرحبا, 🚀"},
    "non-ASCII keys": {"🚀": 1, "\ufb01": 2, "é": 3, "z": 4},
    "escapes": {"text": '<a href="/">&\\\n\t\x00\x1f\x7f\u2028'},
}


def event(session: str, event_type: str, payload: Json, **fields: str) -> Json:
    parent = PARENTS[session]
    return create_event(
        source=f"agent://{session.removeprefix('ses_')}",
        type=event_type,
        session_id=session,
        trace_id=TRACE,
        payload=payload,
        parent_session_id=parent,
        agent_role="subagent" if parent else "orchestrator",
        **fields,
    )


def multi_agent_run() -> list[Json]:
    """A planner hands work to a researcher, who has a reader, and then to a writer, who fails."""
    steps: list[tuple[str, str, Json]] = [
        ("ses_planner", "task.created", {"goal": "Résumé für 東京 🚀", "temperature": 1.0}),
        ("ses_planner", "handoff.started", {"to": "researcher"}),
        ("ses_researcher", "task.created", {"goal": "find sources"}),
        ("ses_researcher", "tool.called", {"tool": "search", "query": "東京"}),
        ("ses_researcher", "tool.result", {"scores": {"10": 0.25, "9": 0.5, "1": 1.0}}),
        ("ses_reader", "task.created", {"goal": "read the best one"}),
        ("ses_reader", "task.completed", {"pages": 12}),
        ("ses_researcher", "task.completed", {"sources": 3}),
        ("ses_planner", "handoff.completed", {"to": "researcher"}),
        ("ses_writer", "task.created", {"goal": "write it up"}),
        ("ses_writer", "task.failed", {"reason": "out of tokens"}),
        ("ses_planner", "task.completed", {"partial": True}),
    ]
    return [event(*step, time=f"2026-03-01T09:00:{i:02}.000Z") for i, step in enumerate(steps)]


def exactly(value: object) -> str:
    """JSON text in one key order, which tells 1.0 from 1 where == does not."""
    return json.dumps(json.loads(json.dumps(value)), sort_keys=True, indent=1)


def shape(node: Json) -> tuple[str, int, list[Any]]:
    session = node["session"]
    return session["session_id"], session["event_count"], [shape(c) for c in node["children"]]


@pytest.fixture
def key(create_key: Callable[..., str]) -> str:
    return create_key(hmacSecret=SECRET)


@pytest.fixture
def client(server_url: str, key: str) -> Iterator[AEPClient]:
    # A retry would hide a server error.
    with AEPClient(server_url, key, hmac_secret=SECRET, max_retries=0) as client:
        yield client


def test_signed_run_is_read_back_at_once(client: AEPClient) -> None:
    run = multi_agent_run()

    replies = client.emit_batch(run)
    timeline = client.get_session_events("ses_planner")["events"]
    tree = client.get_session_tree("ses_planner")
    workflow = client.get_workflow(TRACE)

    assert [(r["accepted"], r["duplicate"], r["id"]) for r in replies] == [
        (True, False, e["id"]) for e in run
    ]
    assert exactly(timeline) == exactly(
        [sign_event(e, SECRET) for e in run if e["session_id"] == "ses_planner"]
    )
    assert all(verify_signature(e, SECRET)["valid"] for e in timeline)

    expected = (
        "ses_planner",
        4,
        [("ses_researcher", 4, [("ses_reader", 2, [])]), ("ses_writer", 2, [])],
    )
    assert shape(tree) == expected
    assert [shape(root) for root in workflow["tree"]] == [expected]
    assert (workflow["trace_id"], workflow["session_count"]) == (TRACE, 4)


def test_lists_filters_and_totals(client: AEPClient) -> None:
    run = multi_agent_run()
    client.emit_batch(run)

    first = client.get_sessions(limit=3)
    rest = client.get_sessions(limit=3, cursor=first["next_cursor"])
    assert [s["session_id"] for s in first["sessions"] + rest["sessions"]] == [
        "ses_planner",
        "ses_writer",
        "ses_researcher",
        "ses_reader",
    ]
    assert rest["next_cursor"] is None

    def types(page: Json) -> list[str]:
        return [e["type"] for e in page["events"]]

    assert types(client.get_session_events("ses_researcher", q="東京")) == ["tool.called"]
    assert types(client.get_session_events("ses_writer", type="task.failed")) == ["task.failed"]
    assert types(client.get_session_export("ses_reader")) == ["task.created", "task.completed"]

    metrics = client.get_metrics()
    assert (metrics["accepted"], metrics["session_count"]) == (len(run), 4)
    assert (metrics["workflow_count"], metrics["max_tree_depth"]) == (1, 3)
    assert client.health()["ok"] is True
    assert client.ready()["ready"] is True


@pytest.mark.parametrize("payload", AWKWARD_PAYLOADS.values(), ids=AWKWARD_PAYLOADS.keys())
def test_awkward_payload_verifies_and_comes_back_as_sent(client: AEPClient, payload: Json) -> None:
    client.emit(event("ses_planner", "task.created", payload))

    [stored] = client.get_session_events("ses_planner")["events"]
    assert exactly(stored["payload"]) == exactly(payload)


def test_resent_event_is_stored_once(client: AEPClient) -> None:
    sent = event("ses_planner", "task.created", {})

    assert [r["duplicate"] for r in client.emit_batch([sent, sent])] == [False, True]
    assert len(client.get_session_events("ses_planner")["events"]) == 1


def test_refusals_become_the_clients_own_errors(
    client: AEPClient, server_url: str, key: str
) -> None:
    tampered = sign_event(event("ses_planner", "task.created", {"amount": 1}), SECRET)
    tampered["payload"]["amount"] = 1000
    with AEPClient(server_url, key) as unsigned, pytest.raises(AEPAuthError, match="Signature"):
        unsigned.emit(tampered)

    with pytest.raises(AEPValidationError) as refusal:
        client.emit(event("ses_planner", "task.created", {}, time="yesterday"))
    assert any("time" in problem for problem in refusal.value.errors)

    with pytest.raises(AEPNotFoundError):
        client.get_workflow(TRACE)


def test_async_client_sends_a_run_all_at_once(server_url: str, key: str) -> None:
    async def send_and_read() -> Json:
        async with AsyncAEPClient(server_url, key, hmac_secret=SECRET, max_retries=0) as client:
            await client.emit_batch(multi_agent_run())
            return await client.get_session_tree("ses_researcher")

    assert shape(asyncio.run(send_and_read())) == ("ses_researcher", 4, [("ses_reader", 2, [])])
