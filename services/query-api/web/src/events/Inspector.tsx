import { X } from "lucide-react";
import { isRefusal } from "../api/client";
import { useWholeEvent } from "../api/queries";
import { headline, reportedDuration } from "../model/event";
import { formatDuration } from "../model/format";
import type { Span } from "../model/spans";
import { go, linkWith } from "../state/router";
import { IconButton } from "../ui/controls";
import { explain, Loading } from "../ui/states";
import { EventDetail, Payload } from "./EventDetail";
import { EventIcon } from "./EventIcon";
import type { Surroundings } from "./surroundings";

/** The chosen event, beside a graph or waterfall. With its span, also the other event of the pair. */
export function Inspector({ id, around, span }: { id: string; around: Surroundings; span?: Span }) {
  const whole = useWholeEvent({ id, tenant: around.tenant });
  const event = around.index.get(id) ?? whole.data?.event;
  const other = [span?.first, span?.last].find((candidate) => candidate && candidate.id !== id);
  const duration = span && other ? span.end - span.start : event && reportedDuration(event);
  const close = () => go(linkWith({ event: "" }));
  return (
    <aside className="inspector" aria-label="Chosen event" onKeyDown={(e) => e.key === "Escape" && close()}>
      <header>
        {event && <EventIcon event={event} />}
        <div className="grow">
          <h2>{event ? headline(event) : id}</h2>
          <span className="mono muted">
            {event?.type}
            {duration !== undefined && ` · ${formatDuration(duration)}`}
          </span>
        </div>
        <IconButton icon={X} label="Close" onClick={close} />
      </header>
      <div className="inspector-body" key={id}>
        {event && <EventDetail event={event} around={around} />}
        {other && <Payload id={other.id} tenant={around.tenant} title={`Payload of ${other.type}`} />}
        {!event && !whole.error && <Loading />}
        {!event && whole.error && (
          <p>{isRefusal(whole.error, 404) ? "This event has not been received." : explain(whole.error)}</p>
        )}
      </div>
    </aside>
  );
}
