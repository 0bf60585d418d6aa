"""Runs the programs in apps/ against the server, and reads what they sent."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

Json = dict[str, Any]


@dataclass
class Tenant:
    url: str
    key: str

    def run(self, app: str, *args: str, **env: str) -> list[str]:
        """Returns the lines that a program prints. It may complain of nothing."""
        python, node = [sys.executable, "-B", "-W", "ignore"], [os.environ["AEP_TEST_NODE"]]
        done = subprocess.run(
            [
                *(python if app.endswith(".py") else node),
                Path(__file__).parent / "apps" / app,
                *args,
            ],
            env={"OTEL_SERVICE_NAME": "newsroom", "LANGSMITH_TRACING": "false", **env},
            capture_output=True,
            check=False,
            text=True,
            timeout=300,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.splitlines()

    def run_otel(self, app: str, transport: str, *args: str, **env: str) -> list[str]:
        endpoint = os.environ["AEP_GRPC_URL"] if transport == "grpc" else self.url
        settings = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": endpoint,
            "OTEL_EXPORTER_OTLP_HEADERS": f"x-api-key={self.key}",
            "OTEL_EXPORTER_OTLP_TIMEOUT": "60",
        }
        return self.run(app, transport, *args, **(settings | env))

    def send_trace(self, transport: str, steps: int, text_bytes: int, **env: str) -> str:
        """Returns the id of a trace that was stored whole. An exporter complains of any refusal."""
        [trace_id] = self.run_otel("large_trace.py", transport, str(steps), str(text_bytes), **env)
        session = self.read(f"/sessions/{trace_id}")
        assert (session["event_count"], session["status"]) == (steps + 1, "completed")
        return trace_id

    def run_codon(self, app: str) -> list[str]:
        return self.run(
            app,
            CODON_API_KEY=self.key,
            OTEL_EXPORTER_OTLP_ENDPOINT=os.environ["AEP_GRPC_URL"],
            CODON_ORG_LOOKUP_URL=f"{self.url}/api/v1/auth/validate",
            CODON_ORG_LOOKUP_TIMEOUT="60",
        )

    def read(self, path: str) -> Json:
        response = httpx.get(self.url + path, headers={"X-API-Key": self.key}, timeout=30)
        assert response.status_code == 200, response.text
        return response.json()

    def events(self, trace_id: str) -> list[Json]:
        return self.read(f"/sessions/{trace_id}/events")["events"]

    def workflow(self, trace_id: str) -> tuple[tuple[int, int] | None, list[Any]]:
        """Returns the token totals, and the tree of agents below the one session."""
        workflow = self.read(f"/workflows/{trace_id}")
        [session] = workflow["tree"]
        return tokens(workflow), agents(session)

    def only_trace(self) -> str:
        [session] = self.read("/sessions")["sessions"]
        return session["session_id"]


def tokens(holder: Json) -> tuple[int, int] | None:
    usage = holder.get("usage")
    return usage and (usage["input_tokens"], usage["output_tokens"])


def agents(node: Json) -> list[Any]:
    return [(child["agent"]["name"], tokens(child), agents(child)) for child in node["children"]]
