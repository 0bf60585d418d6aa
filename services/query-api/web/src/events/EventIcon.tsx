import {
  ArrowRightFromLine,
  ArrowRightToLine,
  BookOpen,
  Check,
  CornerDownLeft,
  Ellipsis,
  type LucideIcon,
  Play,
  Save,
  ShieldBan,
  Sparkles,
  TriangleAlert,
  Wrench,
  X,
} from "lucide-react";
import { isModelCall, isSpan, toneOf } from "../model/event";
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

/** `outcome` is the event that ended this one, and gives the colour. */
export function EventIcon({ event, outcome = event }: { event: Envelope; outcome?: Envelope }) {
  const type = isSpan(event) && event.type === "tool.result" ? "tool.called" : event.type;
  const Icon = isModelCall(event) ? Sparkles : icons[type];
  return (
    <span className="event-icon" data-tone={toneOf(outcome)}>
      <Icon />
    </span>
  );
}
