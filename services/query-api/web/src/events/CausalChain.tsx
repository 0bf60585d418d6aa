import { useMemo, useState } from "react";
import { isRefusal } from "../api/client";
import { useWholeEvent } from "../api/queries";
import { chainOf } from "../model/causes";
import { type AgentEvent, headline } from "../model/event";
import { agentName } from "../model/format";
import { linkWith, sessionLink } from "../state/router";
import { explain } from "../ui/states";
import { EventIcon } from "./EventIcon";
import { type Surroundings, stepOf } from "./surroundings";

const firstLinks = 5;

/** Lists what led to an event, nearest first. Causes outside the view are fetched one by one. */
export function CausalChain({ event, around }: { event: AgentEvent; around: Surroundings }) {
  const [limit, setLimit] = useState(firstLinks);
  if (!event.causation_id) return <p className="chain muted">Nothing: this event starts a chain.</p>;
  return (
    <ol className="chain" aria-label="Causes">
      <Causes of={event} around={around} seen={[event.id]} left={limit} onMore={() => setLimit(3 * limit)} />
    </ol>
  );
}

interface Props {
  around: Surroundings;
  /** The events that were fetched on the way here. */
  seen: string[];
  left: number;
  onMore: () => void;
}

function Causes({ of, ...props }: Props & { of: AgentEvent }) {
  const { around, seen, left, onMore } = props;
  const { causes, beyond, cycle } = useMemo(() => chainOf(of, around.index), [of, around.index]);
  const closes = cycle || (beyond !== undefined && seen.includes(beyond));
  const next = closes ? undefined : beyond;
  return (
    <>
      {causes.slice(0, left).map((cause) => (
        <Link key={cause.id} event={cause} around={around} />
      ))}
      {causes.length + (next ? 1 : 0) > left ? (
        <li>
          <button type="button" className="link" onClick={onMore}>
            Show earlier causes
          </button>
        </li>
      ) : (
        next && <FetchedCause {...props} id={next} left={left - causes.length} />
      )}
      {closes && <li className="muted">The chain is a cycle.</li>}
    </>
  );
}

function FetchedCause({ id, ...props }: Props & { id: string }) {
  const { data, error } = useWholeEvent(props.around.tenant, id);
  if (isRefusal(error, 404)) {
    return (
      <li className="muted">
        Cause not received: <code>{id}</code>
      </li>
    );
  }
  if (!data) return <li className="muted">{error ? explain(error) : "Loading…"}</li>;
  return (
    <>
      <Link event={data.event} around={props.around} />
      <Causes {...props} of={data.event} seen={[...props.seen, id]} left={props.left - 1} />
    </>
  );
}

function Link({ event, around }: { event: AgentEvent; around: Surroundings }) {
  const here = around.sessionId ? event.session_id === around.sessionId : around.index.has(event.id);
  const step = stepOf(event, around);
  const chosen = { event: event.id, type: "", q: "" };
  return (
    <li>
      <a href={here ? linkWith(chosen) : sessionLink(around.tenant, event.session_id, chosen)}>
        <EventIcon event={event} step={step} />
        <span className="mono muted">{event.type}</span>
        <span className="cut grow">{headline(event, step)}</span>
        {!here && <span className="tag">↗ {agentName(event.source)}</span>}
      </a>
    </li>
  );
}
