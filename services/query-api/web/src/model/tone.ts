// The colour of an event or a step. Whether a step failed is the server's to say.
import { isModelCall, isTelemetry } from "./event";
import { endOf, type Step } from "./run";
import type { Envelope, EventType } from "./types";

/** A tone is a colour; see styles/theme.css. */
export type Tone = "task" | "success" | "failure" | "tool" | "model" | "memory" | "handoff" | "policy" | "neutral";

const typeTones: Record<EventType, Tone> = {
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

const outcomeTones: Partial<Record<Step["status"], Tone>> = { failed: "failure", blocked: "policy", waiting: "handoff" };

const kindTones = new Map<string, Tone>([
  ["model", "model"],
  ["tool", "tool"],
  ["handoff", "handoff"],
  ["agent", "task"],
  ["task", "task"],
]);

export const toneOfType = (type: EventType) => typeTones[type];
export const toneOfKind = (kind: string) => kindTones.get(kind) ?? "neutral";

/** `event` is any one of the step's, if one is at hand. */
export function toneOfStep({ status, kind }: Step, event?: Envelope): Tone {
  const outcome = outcomeTones[status];
  if (outcome) return outcome;
  if (kind === "task" && status === "completed") return "success";
  // A type that names a failure may only be how a framework steers.
  return kind === "event" && event && typeTones[event.type] !== "failure" ? typeTones[event.type] : toneOfKind(kind);
}

/** The event that ends a step has the step's tone. Without a step, an event goes by its type. */
export function toneOf(event: Envelope, step?: Step): Tone {
  if (step && endOf(step) === event.id) return toneOfStep(step, event);
  if (step && isTelemetry(event)) return "neutral";
  return isModelCall(event) && typeTones[event.type] !== "failure" ? "model" : typeTones[event.type];
}
