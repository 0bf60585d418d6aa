import { List, Network } from "lucide-react";
import { item } from "../../api/client";
import { useLiveRead } from "../../api/queries";
import type { Session } from "../../model/types";
import { sessionLink, useRoute, workflowLink } from "../../state/router";
import { useScope } from "../../state/scope";
import { Fact, RoleBadge } from "../../ui/badges";
import { Tabs, useTab } from "../../ui/controls";
import { SummaryHeader } from "../../ui/SummaryHeader";
import { Failure, Loading, Outdated } from "../../ui/states";
import { SessionGraph } from "./SessionGraph";
import { Timeline } from "./Timeline";

const tabs = [
  { name: "timeline", title: "Timeline", icon: List, view: Timeline },
  { name: "graph", title: "Causation DAG", icon: Network, view: SessionGraph },
] as const;

export function SessionView({ id, owner }: { id: string; owner?: string }) {
  const { tenant } = useScope();
  const { event } = useRoute().params;
  const tab = useTab("tab", tabs);
  const query = useLiveRead<Session>(
    item("sessions", { id, tenant: owner ?? tenant }),
    ({ events }) => events.some((arrived) => arrived.session_id === id),
    400,
  );
  const session = query.data;
  if (!session) return query.error ? <Failure error={query.error} retry={query.refetch} /> : <Loading />;
  return (
    <>
      <SummaryHeader summary={session} id={id} noun="session" badge={<RoleBadge role={session.agent_role} />}>
        <Fact name="Workflow">
          <a className="mono" href={workflowLink(session.tenant_id, session.trace_id, { event })}>
            {session.trace_id}
          </a>
        </Fact>
        {session.parent_session_id && (
          <Fact name="Parent">
            <a className="mono" href={sessionLink(session.tenant_id, session.parent_session_id)}>
              {session.parent_session_id}
            </a>
          </Fact>
        )}
      </SummaryHeader>
      <Tabs name="tab" label="Views of the session" tabs={tabs} />
      <tab.view session={session} />
      <Outdated error={query.error} retry={query.refetch} />
    </>
  );
}
