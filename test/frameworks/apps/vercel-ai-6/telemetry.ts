import "../tracing.ts";

/** Use as generateText({ model, prompt, ...identify(agent, user, conversation) }). */
export function identify(functionId: string, userId: string, sessionId: string) {
  return { experimental_telemetry: { isEnabled: true, functionId, metadata: { userId, sessionId } } };
}
