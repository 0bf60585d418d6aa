import { type AgentEvent, describe } from "../model/event";
import type { Step } from "../model/run";
import { EventIcon } from "./EventIcon";
import { Redacted } from "./Redacted";

/** The three cells that stand for an event in a list: its icon, its type and what it says. `call` is the event that it answers. */
export function EventGist({ event, step, call }: { event: AgentEvent; step?: Step; call?: AgentEvent }) {
  const { title, detail } = describe(event, step);
  const asked = call && describe(call, step).detail;
  return (
    <>
      <EventIcon event={event} step={step} />
      <span className="event-type mono">{event.type}</span>
      <span className="cut">
        <Redacted event={event} />
        <strong>{title}</strong>{" "}
        {asked && (
          <>
            <span className="answers cut" title={`It answers the call with ${asked}`}>
              {asked}
            </span>{" "}
          </>
        )}
        <span className="muted">{detail}</span>
      </span>
    </>
  );
}
