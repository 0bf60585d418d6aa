import { Radio } from "lucide-react";
import { useState } from "react";
import { linkTo } from "../state/router";
import { CopyButton } from "./controls";
import { Empty } from "./states";

function exampleCommand(): string {
  const event = {
    specversion: "0.2.0",
    id: `evt_${Date.now()}`,
    time: new Date().toISOString(),
    source: "agent://me",
    type: "task.created",
    session_id: "hello",
    trace_id: "hello",
    payload: { task: "Say hello" },
  };
  const url = new URL("events", location.href);
  return `curl '${url}' \\\n  -H "Authorization: Bearer $AEP_API_KEY" \\\n  -d '${JSON.stringify(event, null, 2)}'`;
}

export function FirstEvent() {
  const [command] = useState(exampleCommand);
  return (
    <Empty icon={Radio} title="Waiting for the first event">
      <p>
        Send one and it appears here at once. Set <code>AEP_API_KEY</code> to the key that <code>aep dev</code> printed, or{" "}
        <a href={linkTo("keys")}>create one</a>.
      </p>
      <div className="snippet">
        <pre>{command}</pre>
        <CopyButton text={command} label="Copy the command" />
      </div>
      <p>
        <code>aep demo</code> sends whole runs to look at, and the <a href="docs">API reference</a> has the rest.
      </p>
    </Empty>
  );
}
