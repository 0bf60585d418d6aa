"""The agent that the README starts with."""

from tenant import Tenant


def test_first_run_has_its_cost(tenant: Tenant) -> None:
    [answer] = tenant.run(
        "../../../examples/python/agent.py", AEP_SERVER=tenant.url, AEP_API_KEY=tenant.key
    )

    [run] = tenant.read("/workflows")["workflows"]
    assert [run[field] for field in ("name", "status", "input", "output")] == [
        "packer",
        "completed",
        "What should I pack for Lisbon?",
        answer,
    ]
    assert run["usage"]["cost_usd"] > 0
