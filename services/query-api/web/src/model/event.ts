// What an event says to a reader, in one line.

import { agentName, formatCount, parseTime } from "./format";
import { asNumber, asText, isObject, type Json, type JsonObject, parseCompact } from "./json";
import type { Step } from "./run";
import type { Envelope } from "./types";

export interface AgentEvent extends Envelope {
  /** The time, in milliseconds since 1970. */
  at: number;
  /** The stream sets it for a reader without an API key. Elsewhere it is whatever the sender wrote. */
  tenant_id?: string;
}

export const toEvent = (envelope: Envelope): AgentEvent => Object.assign(envelope, { at: parseTime(envelope.time) });
export const parseEvent = (preview: string): AgentEvent => toEvent(parseCompact(preview) as Envelope);

export const isModelCall = (event: Envelope) => event.schema === "aep.llm.call/1";

export const isLog = (event: Envelope) => event.schema === "aep.log/1";

/** A span or a log record of OpenTelemetry. Its type says little, and its step says what it is. */
export const isTelemetry = (event: Envelope) =>
  isLog(event) || event.schema === "aep.span/1" || (isModelCall(event) && event.payload.span !== undefined);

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
  error: { title: ["error", "message", "reason", "error_description"], detail: [] },
};

const longestLine = 200;

/** With its step, an event also says what the server has made of it. */
export function describe(event: Envelope, step?: Step): Description {
  const { title, detail } = isTelemetry(event) ? describeTelemetry(event, step) : describeNative(event, step);
  return { title: title.slice(0, longestLine), detail: detail.slice(0, longestLine) };
}

function describeNative(event: Envelope, step?: Step): Description {
  const { payload, type } = event;
  const tellsError = type === "task.failed" || type === "error.raised";
  if (isModelCall(event) && !tellsError) return describeModelCall(payload, step);
  const fields = wording[tellsError ? "error" : (type.split(".")[0] ?? "")];
  const given = (name: string) => asText(payload[name]) !== "";
  const titleField = fields?.title.find(given);
  const detailField = fields?.detail.find(given);
  const rest = Object.entries(payload).filter(([name]) => ![titleField, "duration_ms", "$schema", "stack"].includes(name));
  let title = titleField ? gist(payload[titleField]) : "";
  if (title && type.startsWith("handoff")) title = `${titleField?.startsWith("from") ? "from" : "to"} ${agentName(title)}`;
  if (!title && !tellsError) title = step?.name ?? "";
  return { title, detail: detailField ? gist(payload[detailField]) : asText(Object.fromEntries(rest)) };
}

/** An error is often an object, of which the message is the part to read. */
const gist = (value: Json | undefined) => asText(isObject(value) && typeof value.message === "string" ? value.message : value);

function describeTelemetry(event: Envelope, found?: Step): Description {
  const { payload, subject } = event;
  // A log record that only adds to a span is not that span.
  const step = found?.id === event.id && found.kind !== "log" ? found : undefined;
  if (isLog(event) && !step) return { title: subject ?? "", detail: isObject(payload.log) ? asText(payload.log.body) : "" };
  const kind = step?.kind ?? asText(payload.kind);
  if (kind === "model") return describeModelCall(payload, step);
  const name = kind === "tool" ? (step?.name ?? asText(payload.tool_name)) : "";
  const note = ["other", "agent", "chain", "tool"].includes(kind) ? "" : kind;
  return { title: name || (subject ?? ""), detail: errorOf(payload, step) || asText(payload.arguments) || note };
}

const errorOf = (payload: JsonObject, step?: Step) => (step ? (step.failure?.message ?? "") : gist(payload.error));

function describeModelCall(payload: JsonObject, step?: Step): Description {
  const { model, usage, output_messages: replies } = payload;
  const tokens = (name: "input_tokens" | "output_tokens" | "cache_read_tokens" | "cache_write_tokens", label: string) => {
    const count = step?.usage?.[name] ?? (isObject(usage) ? asNumber(usage[name]) : undefined);
    return count ? `${formatCount(count)} ${label}` : "";
  };
  const reply = Array.isArray(replies) ? replies[0] : undefined;
  const parts = [
    tokens("input_tokens", "in"),
    tokens("output_tokens", "out"),
    tokens("cache_read_tokens", "cached"),
    tokens("cache_write_tokens", "written to cache"),
    errorOf(payload, step) || (isObject(reply) ? asText(reply.content) : ""),
  ];
  return { title: step?.name || asText(model) || "Model call", detail: parts.filter(Boolean).join(" · ") };
}

/** The shortest text that tells an event from its neighbours. */
export function headline(event: Envelope, step?: Step): string {
  const { title, detail } = describe(event, step);
  return title || detail || event.id;
}
