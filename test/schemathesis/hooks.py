"""Adjusts the requests that Schemathesis makes, just before each is sent."""

import os

import schemathesis

MAX_ID_LENGTH = 1024
CHOICES = ("consistency", "format", "role", "status", "type", "blocked")


@schemathesis.hook
def before_call(
    context: schemathesis.HookContext, case: schemathesis.Case, kwargs: dict[str, object]
) -> None:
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
        # A limit is read as the reference server reads it, where 10abc is 10.
        if name == "limit" and not str(value).isdigit():
            case.query[name] = "none"
