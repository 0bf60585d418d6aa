/// <reference path="../mcp.ts" />
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { brief, observe, report } from "../harness.ts";

const agents = {
  planner: { description: "Plans trips", prompt: brief.instructions.planner },
  researcher: { description: "Researches the weather", prompt: brief.instructions.researcher },
};
const mcpServers = { trips: { command: process.execPath, args: [join(import.meta.dirname, "../mcp.ts")] } };

const options = {
  "--model": "claude-sonnet-4-6",
  "--output-format": "json",
  "--agents": JSON.stringify(agents),
  "--agent": "planner",
  "--mcp-config": JSON.stringify({ mcpServers }),
  "--tools": "Agent",
  // Nobody is there to allow book_hotel, so it is refused.
  "--permission-mode": "dontAsk",
  "--allowed-tools": "Agent,mcp__trips__get_weather",
  "--max-turns": brief.scenario === "step-limit" ? "2" : "5",
};

await observe(async () => {
  const { stdout } = spawnSync("claude", ["--print", brief.question, ...Object.entries(options).flat()], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  const result = JSON.parse(stdout);
  report({ conversation: result.session_id });
  if (result.is_error) throw new Error(result.result ?? result.subtype);
  return result.result;
});
