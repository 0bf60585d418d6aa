"""Gives each test a tenant of its own on the server that clients_test.go has started."""

import os
import uuid
from collections.abc import Callable
from typing import Any

import httpx
import pytest

pytest.register_assert_rewrite("tenant")
from tenant import Tenant


@pytest.fixture
def server_url() -> str:
    return os.environ["AEP_INGEST_URL"]


def admin_create(server_url: str, what: str, fields: dict[str, Any]) -> dict[str, Any]:
    response = httpx.post(
        f"{server_url}/admin/{what}",
        headers={"Authorization": f"Bearer {os.environ['AEP_ADMIN_TOKEN']}"},
        json=fields,
        timeout=30,
    )
    assert response.status_code == 201, response.text
    return response.json()


@pytest.fixture
def create_key(server_url: str) -> Callable[..., str]:
    """Returns a function that creates an API key; its arguments are fields of the request.

    With project_limits, the key is in a new project that has them.
    """
    tenant = {"tenantId": f"python-{uuid.uuid4().hex}"}

    def create(project_limits: dict[str, int] | None = None, **fields: str | int) -> str:
        if project_limits:
            project = {**tenant, "name": "limited", **project_limits}
            fields["projectId"] = admin_create(server_url, "projects", project)["project"]["id"]
        return admin_create(server_url, "keys", {**tenant, **fields})["key"]

    return create


@pytest.fixture
def tenant(server_url: str, create_key: Callable[..., str]) -> Tenant:
    return Tenant(server_url, create_key())
