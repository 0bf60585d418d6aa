import { useMemo, useState } from "react";
import { useOutline } from "../../api/outline";
import { GraphPane } from "../../events/GraphPane";
import { Inspector } from "../../events/Inspector";
import { OutlineStatus } from "../../events/OutlineStatus";
import { indexEvents } from "../../model/causes";
import type { AgentEvent } from "../../model/event";
import type { Run } from "../../model/run";
import type { Session } from "../../model/types";
import { useRoute } from "../../state/router";
import { useScope } from "../../state/scope";
import { Outdated, Pending } from "../../ui/states";

export function SessionGraph({ session, run }: { session: Session; run?: Run }) {
  const { event } = useRoute().params;
  const whose = { tenant: session.tenant_id, shared: useScope().shared };
  const own = useOutline({ of: "sessions", id: session.session_id, ...whose });
  // Only the other sessions' events can say which of these caused them. They are sought in the trace that was last chosen.
  const [traceId, setTraceId] = useState(session.trace_id);
  const chosenTrace = useMemo(() => own.events.find(({ id }) => id === event)?.trace_id, [own.events, event]);
  if (chosenTrace !== undefined && chosenTrace !== traceId) setTraceId(chosenTrace);
  const workflow = useOutline({ of: "workflows", id: traceId, ...whose }, !own.loading);
  const events = useMemo(
    () => withNeighbours(own.events, workflow.events, session.session_id),
    [own.events, workflow.events, session.session_id],
  );
  const index = useMemo(() => indexEvents(events), [events]);
  const around = { tenant: session.tenant_id, index, run, sessionId: session.session_id };
  if (events.length === 0) return <Pending error={own.error} retry={own.retry} />;
  return (
    <>
      <div className="split">
        <div className="pane">
          <GraphPane events={events} around={around} />
          <div className="graph-note">
            <OutlineStatus outline={own} total={session.event_count} />
          </div>
        </div>
        {event && <Inspector id={event} around={around} />}
      </div>
      <Outdated error={own.error} retry={own.retry} />
    </>
  );
}

/** Adds the events of other sessions that cause, or are caused by, a session's own. */
function withNeighbours(own: AgentEvent[], workflow: AgentEvent[], sessionId: string): AgentEvent[] {
  const others = workflow.filter((event) => event.session_id !== sessionId);
  if (others.length === 0) return own;
  const ids = new Set(own.map((event) => event.id));
  const causes = new Set(own.map((event) => event.causation_id));
  return [...own, ...others.filter((event) => ids.has(event.causation_id ?? "") || causes.has(event.id))];
}
