import { useState } from "react";
import { useWholeEvent } from "../api/queries";
import type { AgentEvent } from "../model/event";
import { formatDateTime } from "../model/format";
import { sessionLink } from "../state/router";
import { Fact } from "../ui/badges";
import { CopyButton } from "../ui/controls";
import { JsonView } from "../ui/JsonView";
import { Failure, Loading } from "../ui/states";
import { CausalChain } from "./CausalChain";
import { Conversation, isCall } from "./Conversation";
import { Redacted } from "./Redacted";
import type { Surroundings } from "./surroundings";

/** All that is known of one event, in a card of the timeline or in the inspector. */
export function EventDetail({ event, around }: { event: AgentEvent; around: Surroundings }) {
  return (
    <div className="event-detail">
      <Payload id={event.id} tenant={around.tenant} title="Payload" />
      <div>
        <h3>Caused by</h3>
        <CausalChain event={event} around={around} />
        <dl className="facts stacked">
          <Fact name="Event">
            <code>{event.id}</code>
          </Fact>
          <Fact name="Time">{formatDateTime(event.at)}</Fact>
          <Fact name="Source">{event.source}</Fact>
          {event.session_id !== around.sessionId && (
            <Fact name="Session">
              <a className="mono" href={sessionLink(around.tenant, event.session_id, { event: event.id })}>
                {event.session_id}
              </a>
            </Fact>
          )}
        </dl>
      </div>
    </div>
  );
}

export function Payload({ id, tenant, title }: { id: string; tenant: string; title: string }) {
  const whole = useWholeEvent({ id, tenant });
  const [showsAll, setShowsAll] = useState(false);
  let body = whole.error ? <Failure error={whole.error} retry={whole.refetch} /> : <Loading />;
  if (whole.data) body = <JsonView key={String(showsAll)} value={showsAll ? whole.data.sent : whole.data.event.payload} />;
  return (
    <div className="payload">
      {whole.data && isCall(whole.data.event) && <Conversation event={whole.data.event} tenant={tenant} />}
      <div className="payload-head">
        <h3 className="grow">{showsAll ? "Event" : title}</h3>
        <button type="button" className="link" onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? "Payload only" : "Whole event"}
        </button>
        {whole.data && <CopyButton text={whole.data.text} label="Copy the event" />}
      </div>
      {whole.data && <Redacted event={whole.data.event} spelled />}
      <div className="payload-body">{body}</div>
    </div>
  );
}
