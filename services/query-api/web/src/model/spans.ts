// Pairs the events that start something with those that end it.

import { type AgentEvent, isModelCall, isSpan, reportedDuration } from "./event";
import { asText } from "./json";
import type { EventType } from "./types";

/** A piece of work: a pair of events, one that reports its own duration, or a mere moment. */
export interface Span {
  first: AgentEvent;
  /** It is `first` unless the span is a pair. */
  last: AgentEvent;
  start: number;
  end: number;
  /** Set for a call or handoff that has no answer yet. */
  open: boolean;
}

const startOf: Partial<Record<EventType, EventType>> = {
  "tool.result": "tool.called",
  "handoff.completed": "handoff.started",
  "task.completed": "task.created",
  "task.failed": "task.created",
};
const starts = new Set(Object.values(startOf));

/** Where a start waits for an end that does not name it as its cause. */
function queueName(type: EventType, { session_id, payload }: AgentEvent): string {
  const tool = type === "tool.called" ? asText(payload.call_id ?? payload.tool_name ?? payload.tool) : "";
  return `${type}\0${session_id}\0${tool}`;
}

/** Returns the span of each event, by id. The two events of a pair share one. */
export function findSpans(events: AgentEvent[]): Map<string, Span> {
  const spans = new Map<string, Span>();
  for (const event of events) {
    const start = event.at - (reportedDuration(event) ?? 0);
    const open = starts.has(event.type) && start === event.at && !isSpan(event);
    spans.set(event.id, { first: event, last: event, start, end: event.at, open });
  }
  const close = (span: Span, end: AgentEvent) => {
    Object.assign(span, { last: end, end: Math.max(end.at, span.start), open: false });
    spans.set(end.id, span);
  };

  // Causes are certain, so they go first. An agent's task is not ended by another agent's.
  for (const event of events) {
    const span = event.causation_id ? spans.get(event.causation_id) : undefined;
    if (!span?.open || span.first.type !== startOf[event.type]) continue;
    if (span.first.session_id === event.session_id || event.type === "handoff.completed") close(span, event);
  }

  const queues = new Map<string, { waiting: Span[]; next: number }>();
  for (const event of events) {
    const span = spans.get(event.id);
    const startType = startOf[event.type];
    if (span?.open) {
      const name = queueName(event.type, event);
      const queue = queues.get(name) ?? { waiting: [], next: 0 };
      queues.set(name, queue);
      queue.waiting.push(span);
    } else if (startType && span?.first === event && !isModelCall(event)) {
      const queue = queues.get(queueName(startType, event));
      const oldest = queue?.waiting[queue.next];
      if (!queue || !oldest) continue;
      queue.next++;
      close(oldest, event);
    }
  }
  return spans;
}
