import {
  ArrowRightFromLine,
  ArrowRightToLine,
  BookOpen,
  Bot,
  Box,
  Check,
  CornerDownLeft,
  Ellipsis,
  type LucideIcon,
  Play,
  Save,
  ScrollText,
  Shield,
  ShieldBan,
  Sparkles,
  TriangleAlert,
  Wrench,
  X,
} from "lucide-react";
import { isLog, isModelCall, isTelemetry } from "../model/event";
import { asText } from "../model/json";
import type { Step } from "../model/run";
import { type Tone, toneOf } from "../model/tone";
import type { Envelope, EventType } from "../model/types";

const icons: Record<EventType, LucideIcon> = {
  "task.created": Play,
  "task.updated": Ellipsis,
  "task.completed": Check,
  "task.failed": X,
  "tool.called": Wrench,
  "tool.result": CornerDownLeft,
  "memory.read": BookOpen,
  "memory.write": Save,
  "handoff.started": ArrowRightFromLine,
  "handoff.completed": ArrowRightToLine,
  "policy.blocked": ShieldBan,
  "error.raised": TriangleAlert,
};

const kindIcons = new Map<string, LucideIcon>([
  ["agent", Bot],
  ["model", Sparkles],
  ["tool", Wrench],
  ["handoff", ArrowRightFromLine],
  ["guardrail", Shield],
  ["task", Play],
  ["log", ScrollText],
]);

function iconOf(event?: Envelope, step?: Step): LucideIcon {
  if (event && !isTelemetry(event)) return isModelCall(event) || step?.kind === "model" ? Sparkles : icons[event.type];
  if (event && isLog(event) && step?.id !== event.id) return ScrollText;
  return kindIcons.get(step?.kind ?? asText(event?.payload.kind)) ?? Box;
}

/** The icon of an event, or of a step whose event has not been read yet. */
export function EventIcon({ event, step, tone }: { event?: Envelope; step?: Step; tone?: Tone }) {
  const Icon = iconOf(event, step);
  return (
    <span className="event-icon" data-tone={tone ?? (event && toneOf(event, step))}>
      <Icon />
    </span>
  );
}
