import { X } from "lucide-react";
import { isRefusal } from "../api/client";
import { useWholeEvent } from "../api/queries";
import { headline } from "../model/event";
import { formatDuration } from "../model/format";
import { go, linkWith } from "../state/router";
import { IconButton } from "../ui/controls";
import { explain, Loading } from "../ui/states";
import { EventDetail, Payload } from "./EventDetail";
import { EventIcon } from "./EventIcon";
import { type Surroundings, stepOf } from "./surroundings";

/** The chosen event, beside a graph or waterfall, and the other event of a step that has a start and an end. */
export function Inspector({ id, around }: { id: string; around: Surroundings }) {
  const whole = useWholeEvent(around.tenant, id, around.index.get(id)?.session_id);
  const event = around.index.get(id) ?? whole.data?.event;
  const step = stepOf({ id }, around);
  const otherId = step?.end === id ? step.id : step?.id === id ? step.end : undefined;
  const other = otherId === undefined ? undefined : around.index.get(otherId);
  const close = () => go(linkWith({ event: "" }));
  return (
    <aside className="inspector" aria-label="Chosen event" onKeyDown={(e) => e.key === "Escape" && close()}>
      <header>
        {event && <EventIcon event={event} step={step} />}
        <div className="grow">
          <h2>{event ? headline(event, step) : id}</h2>
          <span className="mono muted">
            {event?.type}
            {step && step.duration_ms > 0 && ` · ${formatDuration(step.duration_ms)}`}
          </span>
        </div>
        <IconButton icon={X} label="Close" onClick={close} />
      </header>
      <div className="inspector-body" key={id}>
        {event && <EventDetail event={event} around={around} />}
        {other && <Payload of={other} around={around} title={`Payload of ${other.type}`} />}
        {!event && !whole.error && <Loading />}
        {!event && whole.error && (
          <p>{isRefusal(whole.error, 404) ? "This event has not been received." : explain(whole.error)}</p>
        )}
      </div>
    </aside>
  );
}
