// What an event means to a reader: its colour, its one line, and how long it took.

import { agentName, formatCount, parseTime } from "./format";
import { asNumber, asText, isObject, type Json, type JsonObject, parseCompact } from "./json";
import type { Envelope, EventType } from "./types";

export interface AgentEvent extends Envelope {
  /** The time, in milliseconds since 1970. */
  at: number;
  /** The stream sets it for a reader without an API key. Elsewhere it is whatever the sender wrote. */
  tenant_id?: string;
}

export const toEvent = (envelope: Envelope): AgentEvent => Object.assign(envelope, { at: parseTime(envelope.time) });
export const parseEvent = (preview: string): AgentEvent => toEvent(parseCompact(preview) as Envelope);

/** A tone is a colour; see styles/theme.css. */
export type Tone = "task" | "success" | "failure" | "tool" | "model" | "memory" | "handoff" | "policy" | "neutral";

const tones: Record<EventType, Tone> = {
  "task.created": "task",
  "task.updated": "task",
  "task.completed": "success",
  "task.failed": "failure",
  "tool.called": "tool",
  "tool.result": "tool",
  "memory.read": "memory",
  "memory.write": "memory",
  "handoff.started": "handoff",
  "handoff.completed": "handoff",
  "policy.blocked": "policy",
  "error.raised": "failure",
};

export const isModelCall = (event: Envelope) => event.schema === "aep.llm.call/1";

/** An OpenTelemetry span that is not a model call. It is whole by itself, whatever its type. */
export const isSpan = (event: Envelope) => event.schema === "aep.span/1";

/** The events that a summary's error_count counts. */
export const isFailure = (event: Envelope) => tones[event.type] === "failure";

export const toneOfType = (type: EventType) => tones[type];

export function toneOf(event: Envelope): Tone {
  const { error, status } = event.payload;
  if (event.type === "tool.result" && (error || status === "error")) return "failure";
  return isModelCall(event) && !isFailure(event) ? "model" : tones[event.type];
}

/** How long the work that an event ends took, by the event's own account. */
export function reportedDuration(event: Envelope): number | undefined {
  const ms = asNumber(event.payload.duration_ms);
  return ms === undefined ? undefined : Math.max(ms, 0);
}

export interface Description {
  /** What the event is about, such as a tool's name. It may be empty. */
  title: string;
  detail: string;
}

/** For each kind of event, the payload fields that give its title and its detail, best first. */
const wording: Record<string, { title: string[]; detail: string[] }> = {
  task: { title: ["task", "goal", "title", "name", "span_name", "status"], detail: ["result", "summary", "output", "message"] },
  tool: {
    title: ["tool_name", "tool", "name", "span_name"],
    detail: ["error", "arguments", "args", "input", "output", "result"],
  },
  memory: { title: ["key", "source", "store", "name"], detail: ["query", "value"] },
  handoff: { title: ["to_agent", "to", "target", "from_agent", "from"], detail: ["reason", "task", "result"] },
  policy: { title: ["policy", "rule", "name"], detail: ["reason", "action"] },
  failure: { title: ["error", "message", "reason", "error_description"], detail: [] },
};

const longestLine = 200;

export function describe(event: Envelope): Description {
  const { payload } = event;
  if (isModelCall(event) && !isFailure(event)) return describeModelCall(payload);
  if (isSpan(event)) return describeSpan(event);
  const fields = wording[isFailure(event) ? "failure" : (event.type.split(".")[0] ?? "")];
  const given = (name: string) => asText(payload[name]) !== "";
  const titleField = fields?.title.find(given);
  const detailField = fields?.detail.find(given);
  const rest = Object.entries(payload).filter(([name]) => ![titleField, "duration_ms", "$schema", "stack"].includes(name));
  let title = titleField ? gist(payload[titleField]) : "";
  if (title && event.type.startsWith("handoff")) title = `${titleField?.startsWith("from") ? "from" : "to"} ${agentName(title)}`;
  const detail = detailField ? gist(payload[detailField]) : asText(Object.fromEntries(rest));
  return { title: title.slice(0, longestLine), detail: detail.slice(0, longestLine) };
}

/** An error is often an object, of which the message is the part to read. */
export const gist = (value: Json | undefined) =>
  asText(isObject(value) && typeof value.message === "string" ? value.message : value);

function describeSpan({ payload, subject }: Envelope): Description {
  const title = asText(payload.tool_name) || (subject ?? "");
  const kind = payload.kind === "other" || payload.kind === "agent" ? "" : asText(payload.kind);
  return { title: title.slice(0, longestLine), detail: (gist(payload.error) || kind).slice(0, longestLine) };
}

function describeModelCall({ model, usage, error, output_messages: replies }: JsonObject): Description {
  const tokens = (name: string, label: string) => {
    const count = isObject(usage) ? asNumber(usage[name]) : undefined;
    return count ? `${formatCount(count)} ${label}` : "";
  };
  const reply = Array.isArray(replies) ? replies[0] : undefined;
  const said = gist(error) || (isObject(reply) ? asText(reply.content) : "");
  const parts = [tokens("input_tokens", "in"), tokens("output_tokens", "out"), tokens("cache_read_tokens", "cached"), said];
  return { title: asText(model) || "Model call", detail: parts.filter(Boolean).join(" · ").slice(0, longestLine) };
}

/** The shortest text that tells an event from its neighbours. */
export function headline(event: Envelope): string {
  const { title, detail } = describe(event);
  return title || detail || event.id;
}
