"""Programs in apps/ export with unmodified clients, set up as docs/opentelemetry.md says."""

from collections.abc import Callable

import pytest
from tenant import Tenant, tokens


@pytest.mark.parametrize("transport", ["http", "grpc"])
def test_exporter(tenant: Tenant, transport: str) -> None:
    [trace_id] = tenant.run_otel("exporter.py", transport, OTEL_EXPORTER_OTLP_COMPRESSION="gzip")

    events = tenant.events(trace_id)
    names = {e["id"]: e["subject"] for e in events}
    assert [
        (e["subject"], e["type"], names.get(e.get("causation_id")), tokens(e["payload"]))
        for e in events
    ] == [
        ("plan", "tool.result", "editor", (100, 10)),
        ("draft", "tool.result", "writer", (200, 20)),
        ("writer", "task.completed", "editor", None),
        ("editor", "task.completed", None, (300, 30)),
    ]
    assert {e["source"] for e in events} == {"agent://newsroom"}
    assert tenant.workflow(trace_id) == (
        (300, 30),
        [("editor", (100, 10), [("writer", (200, 20), [])])],
    )


@pytest.mark.parametrize("transport", ["http", "grpc"])
def test_logs_and_metrics(tenant: Tenant, transport: str) -> None:
    [trace_id] = tenant.run_otel("all_signals.py", transport, OTEL_EXPORTER_OTLP_COMPRESSION="gzip")

    *records, span = tenant.events(trace_id)
    question = ("gen_ai.user.message", span["id"], {"content": "Rain in 東京?"})
    assert [(e["subject"], e["causation_id"], e["payload"]["log"]["body"]) for e in records] == [
        question,
        question,
        ("gen_ai.choice", span["id"], {"index": 0, "message": {"content": "Yes."}}),
    ]
    [start] = tenant.events("logs:newsroom:2026-06-05")
    assert start["payload"]["log"]["body"] == "Starting"


@pytest.mark.parametrize("transport", ["http", "grpc"])
def test_a_full_queue_passes_a_projects_rate(
    server_url: str, create_key: Callable[..., str], transport: str
) -> None:
    tenant = Tenant(server_url, create_key({"eventsPerSecond": 50}))
    tenant.send_trace(transport, 2047, 10, OTEL_EXPORTER_OTLP_TIMEOUT="10")


@pytest.mark.parametrize("transport", ["http", "grpc"])
def test_more_exports_than_a_key_has_requests(
    server_url: str, create_key: Callable[..., str], transport: str
) -> None:
    tenant = Tenant(server_url, create_key(rateLimitRpm=60))
    tenant.send_trace(
        transport, 62, 10, OTEL_BSP_MAX_EXPORT_BATCH_SIZE="1", OTEL_EXPORTER_OTLP_TIMEOUT="10"
    )


# The exporter for HTTP itself drops a request of over 64 MiB.
@pytest.mark.parametrize(("transport", "steps"), [("http", 320), ("grpc", 511)])
def test_a_batch_of_large_spans(tenant: Tenant, transport: str, steps: int) -> None:
    tenant.send_trace(transport, steps, 200_000)


@pytest.mark.parametrize("transport", ["http", "grpc"])
def test_spans_with_images_are_cut(tenant: Tenant, transport: str) -> None:
    trace_id = tenant.send_trace(transport, 7, 5_000_000)
    cut = [e["payload"]["span"].get("truncated") for e in tenant.events(trace_id)]
    assert cut == [True] * 7 + [None]


def test_langgraph_under_openinference(tenant: Tenant) -> None:
    tenant.run_otel("two_agents.py", "http")

    trace_id = tenant.only_trace()
    events = tenant.events(trace_id)
    payloads = [e["payload"] for e in events]
    assert [(p["model"], tokens(p)) for p in payloads if p["kind"] == "model"] == [
        ("gpt-4o", (100, 10)),
        ("gpt-4o", (150, 5)),
        ("gpt-4o", (200, 20)),
    ]
    assert [p["tool_name"] for p in payloads if p["kind"] == "tool"] == ["weather"]
    assert {p["conversation_id"] for p in payloads} == {"chat-7"}
    ids = {e["id"] for e in events}
    assert [e["subject"] for e in events if e.get("causation_id") not in ids] == ["newsroom"]
    assert tenant.workflow(trace_id) == (
        (450, 35),
        [("research_agent", (250, 15), []), ("writer_agent", (200, 20), [])],
    )

    second_call = [e["id"] for e in events if e["payload"]["kind"] == "model"][1]
    call = {"id": "call-1", "name": "weather"}
    messages = tenant.read(f"/workflows/{trace_id}/calls/{second_call}")["messages"]
    question, request, result = messages["input"]
    assert question == {"role": "user", "text": "What should I wear?"}
    assert request["tool_calls"][0].items() > call.items()
    answers = {"tool_call_id": "call-1", "tool_name": "weather"}
    assert result == {"role": "tool", "text": "Rain in 東京", **answers}
    assert messages["output"] == [{"role": "assistant", "text": "It rains."}]


def test_codon_runtime(tenant: Tenant) -> None:
    logic_id, succeeded, failed = tenant.run_codon("codon_native.py")

    events = tenant.events(succeeded)
    assert [(e["payload"]["workload"]["node"]["name"], tokens(e["payload"])) for e in events] == [
        ("ingest", (100, 10)),
        ("summarize", (200, 20)),
    ]
    assert len({e["payload"]["span"]["trace_id"] for e in events}) == 2
    workload, resource = events[0]["payload"]["workload"], events[0]["payload"]["span"]["resource"]
    assert (workload["logic_id"], workload["deployment_id"]) == (logic_id, "staging")
    assert resource["codon.organization.id"] == "ORG_" + resource["org.namespace"]
    assert tenant.workflow(succeeded) == (
        (300, 30),
        [("ingest", (100, 10), []), ("summarize", (200, 20), [])],
    )

    assert [(e["type"], e["payload"].get("error")) for e in tenant.events(failed)] == [
        ("task.completed", None),
        ("task.failed", "ValueError('nothing to say')"),
    ]


def test_codon_langgraph_adapter(tenant: Tenant) -> None:
    tenant.run_codon("codon_langgraph.py")

    run_id = tenant.only_trace()
    start, *nodes = [e["payload"] for e in tenant.events(run_id)]
    assert start["workload"]["graph"]["edges"] == [{"source": "plan", "target": "write"}]
    assert [(p["workload"]["node"]["name"], tokens(p)) for p in nodes] == [
        ("plan", (100, 10)),
        ("write", (200, 20)),
    ]
    assert {p["workload"]["deployment_id"] for p in nodes} == {"staging"}
    assert tenant.workflow(run_id) == (
        (300, 30),
        [("plan", (100, 10), []), ("write", (200, 20), [])],
    )
