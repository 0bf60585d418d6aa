import "../tracing.ts";
import { OpenTelemetry } from "@ai-sdk/otel";
import { registerTelemetry } from "ai";

registerTelemetry(new OpenTelemetry({ runtimeContext: true, usage: true }));

/** Use as generateText({ model, prompt, ...identify(agent, user, conversation) }). */
export function identify(functionId: string, userId: string, sessionId: string) {
  const includeRuntimeContext = { userId: true, sessionId: true };
  return { runtimeContext: { userId, sessionId }, telemetry: { functionId, includeRuntimeContext } };
}
