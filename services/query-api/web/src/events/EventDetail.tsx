import { useState } from "react";
import { useWholeEvent } from "../api/queries";
import { type AgentEvent, describe } from "../model/event";
import { formatDateTime } from "../model/format";
import { linkWith, sessionLink, workflowLink } from "../state/router";
import { Fact } from "../ui/badges";
import { CopyButton } from "../ui/controls";
import { JsonView } from "../ui/JsonView";
import { Pending } from "../ui/states";
import { CallDetail, hasCallDetail } from "./CallDetail";
import { CausalChain } from "./CausalChain";
import { Marks } from "./Marks";
import { Redacted } from "./Redacted";
import { StepOutcome } from "./StepOutcome";
import { type Surroundings, stepOf } from "./surroundings";

/** All that is known of one event, in a card of the timeline or in the inspector. */
export function EventDetail({ event, around }: { event: AgentEvent; around: Surroundings }) {
  const step = stepOf(event, around);
  const chosen = { event: event.id };
  return (
    <div className="event-detail">
      <div>
        {step && <StepOutcome step={step} around={around} />}
        <Payload of={event} around={around} title="Payload" />
      </div>
      <div>
        <h3>Caused by</h3>
        <CausalChain event={event} around={around} />
        <dl className="facts stacked">
          {step?.end === event.id && <Partner name={step.kind === "task" ? "Ends" : "Answers"} id={step.id} around={around} />}
          {step?.end && step.id === event.id && <Partner name="Ended by" id={step.end} around={around} />}
          <Fact name="Event">
            <code>{event.id}</code>
          </Fact>
          <Fact name="Time">{formatDateTime(event.at)}</Fact>
          <Fact name="Source">{event.source}</Fact>
          {event.session_id === around.sessionId ? (
            <Fact name="Workflow">
              <a className="mono" href={workflowLink(around.tenant, event.trace_id, chosen)}>
                {event.trace_id}
              </a>
            </Fact>
          ) : (
            <Fact name="Session">
              <a className="mono" href={sessionLink(around.tenant, event.session_id, chosen)}>
                {event.session_id}
              </a>
            </Fact>
          )}
        </dl>
      </div>
    </div>
  );
}

/** The other event of a step that has a start and an end. */
function Partner({ name, id, around }: { name: string; id: string; around: Surroundings }) {
  const event = around.index.get(id);
  const words = event && Object.values(describe(event)).join(" ").trim();
  return (
    <Fact name={name}>
      <a href={linkWith({ event: id, type: "", q: "" })}>{words || id}</a>
    </Fact>
  );
}

export function Payload({ of, around, title }: { of: AgentEvent; around: Surroundings; title: string }) {
  const whole = useWholeEvent(around.tenant, of.id, of.session_id);
  const [showsAll, setShowsAll] = useState(false);
  const event = whole.data?.event;
  const step = event && stepOf(event, around);
  let body = <Pending error={whole.error} retry={whole.refetch} />;
  if (whole.data) body = <JsonView key={String(showsAll)} value={showsAll ? whole.data.sent : whole.data.event.payload} />;
  return (
    <div>
      {event && <Marks event={event} />}
      {event && hasCallDetail(event, step) && <CallDetail event={event} step={step} tenant={around.tenant} />}
      <div className="payload-head">
        <h3 className="grow">{showsAll ? "Event" : title}</h3>
        <button type="button" className="link" onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? "Payload only" : "Whole event"}
        </button>
        {whole.data && <CopyButton text={whole.data.text} label="Copy the event" />}
      </div>
      {event && <Redacted event={event} spelled />}
      <div className="payload-body">{body}</div>
    </div>
  );
}
