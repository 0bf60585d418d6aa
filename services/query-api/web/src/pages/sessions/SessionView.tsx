import { List, Network } from "lucide-react";
import { useWholeEvent } from "../../api/queries";
import { useQuietChanges, useRun, useSummary } from "../../api/run";
import type { Session } from "../../model/types";
import { sessionLink, useRoute, workflowLink } from "../../state/router";
import { useScope } from "../../state/scope";
import { Fact, RoleBadge } from "../../ui/badges";
import { Tabs, useTab } from "../../ui/controls";
import { SummaryHeader } from "../../ui/SummaryHeader";
import { Answer, Outdated } from "../../ui/states";
import { SessionGraph } from "./SessionGraph";
import { Timeline } from "./Timeline";

const tabs = [
  { name: "timeline", title: "Timeline", icon: List, view: Timeline },
  { name: "graph", title: "Causation DAG", icon: Network, view: SessionGraph },
] as const;

export function SessionView({ id, owner }: { id: string; owner?: string }) {
  const { tenant } = useScope();
  const query = useSummary<Session>("sessions", { id, tenant: owner ?? tenant });
  return <Answer to={query}>{(session) => <Loaded session={session} />}</Answer>;
}

function Loaded({ session }: { session: Session }) {
  const { event } = useRoute().params;
  const tab = useTab("tab", tabs);
  const { session_id: id, tenant_id: tenant } = session;
  const steps = useRun("sessions", { id, tenant });
  useQuietChanges(session);
  return (
    <>
      <SummaryHeader summary={session} id={id} noun="session" badge={<RoleBadge role={session.agent_role} />}>
        {event ? <WorkflowOfEvent session={session} event={event} /> : <WorkflowFact tenant={tenant} id={session.trace_id} />}
        {session.parent_session_id && (
          <Fact name="Parent">
            <a className="mono" href={sessionLink(session.tenant_id, session.parent_session_id)}>
              {session.parent_session_id}
            </a>
          </Fact>
        )}
      </SummaryHeader>
      <Tabs name="tab" label="Views of the session" tabs={tabs} />
      <tab.view session={session} run={steps.data} />
      <Outdated error={steps.error} retry={steps.refetch} />
    </>
  );
}

/** A session can have events in many traces, so the chosen event says which is meant. */
function WorkflowOfEvent({ session, event }: { session: Session; event: string }) {
  const { data, isPending } = useWholeEvent(session.tenant_id, event, session.session_id);
  if (isPending) return <Fact name="Workflow">…</Fact>;
  return <WorkflowFact tenant={session.tenant_id} id={data?.event.trace_id ?? session.trace_id} event={event} />;
}

function WorkflowFact({ tenant, id, event }: { tenant: string; id: string; event?: string }) {
  return (
    <Fact name="Workflow">
      <a className="mono" href={workflowLink(tenant, id, { event })}>
        {id}
      </a>
    </Fact>
  );
}
