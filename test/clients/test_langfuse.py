"""Langfuse's SDKs, with no change but their host and secret key."""

import pytest
from tenant import Tenant, tokens


@pytest.mark.parametrize("app", ["langfuse_sdk.py", "langfuse_sdk.mjs"])
def test_sdk(tenant: Tenant, app: str) -> None:
    link, refusal = tenant.run(
        app,
        LANGFUSE_BASE_URL=tenant.url,
        LANGFUSE_PUBLIC_KEY="pk-lf-old",
        LANGFUSE_SECRET_KEY=tenant.key,
        LANGFUSE_TIMEOUT="60",
    )
    assert "it has no prompts" in refusal

    [run] = tenant.read("/workflows")["workflows"]
    trace_id = run["trace_id"]
    assert link == f"{tenant.url}/project/{run['tenant_id']}/traces/{trace_id}"
    fields = ("name", "status", "input", "output", "user_id", "conversation_id")
    assert [run[field] for field in fields] == [
        "planner",
        "completed",
        "What should I pack?",
        "A hat.",
        "user-7",
        "chat-42",
    ]
    assert tokens(run) == (100, 20)
    assert run["usage"]["cost_usd"] > 0

    [call] = [e["id"].split("-")[1] for e in tenant.events(trace_id) if e["subject"] == "chat"]
    fields = ("trace_id", "step_id", "conversation_id", "value", "comment")
    assert {
        s["name"]: [s[field] for field in fields] for s in tenant.read("/scores")["scores"]
    } == {
        "relevance": [trace_id, call, None, 0.25, None],
        "thumbs": [trace_id, None, None, True, "Quick."],
        "tone": [None, None, "chat-42", "kind", None],
    }
