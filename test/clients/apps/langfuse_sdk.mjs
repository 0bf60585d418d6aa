// Traces and scores a run with Langfuse's SDK. Prints its link, and why a prompt cannot be had.
import assert from "node:assert";
import { LangfuseClient } from "@langfuse/client";
import { LangfuseSpanProcessor } from "@langfuse/otel";
import { propagateAttributes, startActiveObservation, startObservation } from "@langfuse/tracing";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";

const provider = new NodeTracerProvider({ spanProcessors: [new LangfuseSpanProcessor()] });
provider.register();
const langfuse = new LangfuseClient();

async function planner(agent) {
  const input = "What should I pack?";
  const call = startObservation("chat", { model: "gpt-4o", input }, { asType: "generation" });
  call.update({ output: "A hat.", usageDetails: { input: 100, output: 20 } }).end();
  agent.update({ input, output: "A hat." });
  langfuse.score.observation(call, { name: "relevance", value: 0.25 });
  langfuse.score.activeTrace({ name: "thumbs", value: 1, dataType: "BOOLEAN", comment: "Quick." });
  console.log(await langfuse.getTraceUrl(agent.traceId));
}

await propagateAttributes({ userId: "user-7", sessionId: "chat-42" }, () =>
  startActiveObservation("planner", planner, { asType: "agent" }),
);
// This one takes the other route.
await langfuse.api.scores.create({ sessionId: "chat-42", name: "tone", value: "kind" });
await Promise.all([langfuse.flush(), provider.shutdown()]);

console.error = () => {}; // the SDK also logs what follows
assert.equal((await langfuse.prompt.get("greeting", { fallback: "Hello" })).compile(), "Hello");
await langfuse.prompt.get("greeting").catch((refusal) => console.log(JSON.stringify(refusal.message)));
