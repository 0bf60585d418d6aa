/// <reference path="../mcp.ts" />
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { brief, observe, report, setting } from "../harness.ts";

interface Event {
  type: string;
  thread_id?: string;
  item?: { type: string; text?: string };
  error?: { message: string };
}

const researcherFile = resolve("researcher.toml");
writeFileSync(researcherFile, `developer_instructions = ${JSON.stringify(brief.instructions.researcher)}\n`);

const config = {
  model: "gpt-5-mini",
  model_provider: "scripted",
  "model_providers.scripted.name": "scripted",
  "model_providers.scripted.base_url": setting("OPENAI_BASE_URL"),
  developer_instructions: brief.instructions.planner,
  "features.multi_agent_v2": true,
  "agents.researcher.description": "Researches the weather",
  "agents.researcher.config_file": researcherFile,
  "mcp_servers.trips.command": process.execPath,
  "mcp_servers.trips.args": [join(import.meta.dirname, "../mcp.ts")],
  "mcp_servers.trips.env_vars": ["BRIEF", "REPORT"],
  "mcp_servers.trips.required": true,
  // These would reach OpenAI or GitHub.
  "analytics.enabled": false,
  "feedback.enabled": false,
  check_for_update_on_startup: false,
  "otel.metrics_exporter": "none",
  "features.apps": false,
  "features.plugins": false,
  "features.remote_plugin": false,
  // The agent needs no shell, and no daemon that would outlive the run.
  "features.shell_tool": false,
  "features.shell_snapshot": false,
  "features.daemon_auto_start": false,
  "features.daemon_updates": false,
};

await observe(async () => {
  const overrides = Object.entries(config).flatMap(([key, value]) => ["--config", `${key}=${JSON.stringify(value)}`]);
  const { stdout } = spawnSync("codex", ["exec", "--json", "--skip-git-repo-check", ...overrides, brief.question], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  const events: Event[] = stdout.trim().split("\n").map((line) => JSON.parse(line));
  report({ conversation: events.find((event) => event.thread_id)?.thread_id });
  const failure = events.find((event) => event.type === "turn.failed");
  if (failure) throw new Error(failure.error?.message);
  return events.findLast((event) => event.item?.type === "agent_message")?.item?.text ?? "";
});
