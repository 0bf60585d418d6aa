import { type AgentEvent, describe } from "../model/event";
import { EventIcon } from "./EventIcon";
import { Redacted } from "./Redacted";

/** The three cells that stand for an event in a list: its icon, its type and what it says. */
export function EventGist({ event }: { event: AgentEvent }) {
  const { title, detail } = describe(event);
  return (
    <>
      <EventIcon event={event} />
      <span className="event-type mono">{event.type}</span>
      <span className="cut">
        <Redacted event={event} />
        <strong>{title}</strong> <span className="muted">{detail}</span>
      </span>
    </>
  );
}
