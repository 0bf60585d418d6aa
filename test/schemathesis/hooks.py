"""Adjusts the requests that Schemathesis makes, just before each is sent."""

import json
import os

import schemathesis
from schemathesis.core.parameters import ParameterLocation

MAX_ID_LENGTH = 1024
CHOICES = ("consistency", "format", "role", "status", "type", "blocked")
STORED = json.loads(os.environ["AEP_STORED"])


def name_what_is_stored(case: schemathesis.Case) -> None:
    """Puts real ids in the path, unless it is invalid or follows from an earlier reply."""
    if case.meta is None or case.meta.phase.name == "stateful":
        return
    path = case.meta.components.get(ParameterLocation.PATH)
    if path is not None and path.mode.is_negative:
        return
    for start, ids in STORED["spare" if case.method == "DELETE" else "kept"].items():
        if case.path.startswith(start):
            case.path_parameters = {name: ids[name] for name in case.path_parameters or {}}


@schemathesis.hook
def before_call(
    context: schemathesis.HookContext, case: schemathesis.Case, kwargs: dict[str, object]
) -> None:
    name_what_is_stored(case)
    body = case.body if isinstance(case.body, dict) else {}
    path = case.path_parameters or {}
    # No webhook names any host but the server under test.
    if "://" in str(body.get("target_url")):
        body["target_url"] = os.environ["AEP_URL"] + "/livez"
    # The run must not revoke its own key, or erase its own tenant.
    if path.get("id") == os.environ["AEP_KEY_ID"]:
        path["id"] = "unknown"
    if body.get("wholeTenant") and body.get("tenantId") == os.environ["AEP_TENANT"]:
        body["tenantId"] = "other"
    # These replace the id in the path, which is then not checked.
    if case.query and any(len(str(value)) > MAX_ID_LENGTH for value in path.values()):
        case.query.pop("id", None)
        case.query.pop("event_id", None)
    # To the server an empty or repeated choice is no mistake, so it is given one.
    for name, value in (case.query or {}).items():
        if name in CHOICES and (value == "" or isinstance(value, list)):
            case.query[name] = "none of them"
        # An empty value of a filter is not counted.
        if name in ("tag", "score") and isinstance(value, list):
            case.query[name] = [item or "empty" for item in value]
        # A limit is read as the reference server reads it, where 10abc is 10.
        if name == "limit" and not str(value).isdigit():
            case.query[name] = "none"


@schemathesis.hook
def after_call(
    context: schemathesis.HookContext, case: schemathesis.Case, response: schemathesis.Response
) -> None:
    """Lists each operation that takes an id, and whether it found something."""
    if "{" in case.path and case.method == case.operation.method.upper():
        # A 409 is about the state of what was found, which earlier requests may have changed.
        found = response.status_code < 400 or response.status_code == 409
        with open(os.environ["AEP_OUTCOMES"], "a") as outcomes:
            print(case.operation.label, found, sep="\t", file=outcomes)
