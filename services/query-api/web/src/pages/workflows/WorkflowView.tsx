import { ChartGantt, ListTree, Network } from "lucide-react";
import { useMemo } from "react";
import { item } from "../../api/client";
import { useOutline } from "../../api/outline";
import { useLiveRead } from "../../api/queries";
import { GraphPane } from "../../events/GraphPane";
import { Inspector } from "../../events/Inspector";
import { OutlineStatus } from "../../events/OutlineStatus";
import { findAgents } from "../../model/agents";
import { indexEvents } from "../../model/causes";
import { formatCount } from "../../model/format";
import { findSpans } from "../../model/spans";
import type { WorkflowTree } from "../../model/types";
import { linkTo, useRoute } from "../../state/router";
import { useScope } from "../../state/scope";
import { Fact } from "../../ui/badges";
import { Tabs, useTab } from "../../ui/controls";
import { SummaryHeader } from "../../ui/SummaryHeader";
import { Failure, Loading, Outdated } from "../../ui/states";
import { AgentTree } from "./AgentTree";
import { Explanation } from "./Explanation";
import { useLanes } from "./lanes";
import { Waterfall } from "./Waterfall";

const tabs = [
  { name: "waterfall", title: "Waterfall", icon: ChartGantt, view: Waterfall },
  { name: "tree", title: "Agent tree", icon: ListTree, view: AgentTree },
  { name: "graph", title: "Causation DAG", icon: Network, view: GraphPane },
] as const;

export function WorkflowView({ id, owner }: { id: string; owner?: string }) {
  const { tenant } = useScope();
  const query = useLiveRead<WorkflowTree>(
    item("workflows", { id, tenant: owner ?? tenant }),
    ({ events }) => events.some((event) => event.trace_id === id),
    500,
  );
  if (!query.data) return query.error ? <Failure error={query.error} retry={query.refetch} /> : <Loading />;
  return (
    <>
      <Loaded workflow={query.data} />
      <Outdated error={query.error} retry={query.refetch} />
    </>
  );
}

function Loaded({ workflow }: { workflow: WorkflowTree }) {
  const { event: chosenId } = useRoute().params;
  const tab = useTab("tab", tabs);
  const outline = useOutline({ of: "workflows", id: workflow.trace_id, tenant: workflow.tenant_id, shared: useScope().shared });
  const { events } = outline;
  const index = useMemo(() => indexEvents(events), [events]);
  const spans = useMemo(() => findSpans(events), [events]);
  const laneOf = useLanes({ id: workflow.trace_id, tenant: workflow.tenant_id });
  const agents = useMemo(() => findAgents(workflow.tree, events, spans, laneOf), [workflow.tree, events, spans, laneOf]);
  const around = { tenant: workflow.tenant_id, index };

  const placeholder = outline.error ? <Failure error={outline.error} retry={outline.retry} /> : <Loading />;
  return (
    <>
      <SummaryHeader summary={workflow} id={workflow.trace_id} noun="workflow">
        <Fact name="Agents">{formatCount(workflow.agent_count || workflow.session_count)}</Fact>
        {workflow.next_cursor && <Fact name="Tree">Only the first 10,000 sessions</Fact>}
        {workflow.conversation_id && (
          <Fact name="Conversation">
            <a className="mono" href={linkTo("workflows", { conversation_id: workflow.conversation_id })} title="List its traces">
              {workflow.conversation_id}
            </a>
          </Fact>
        )}
      </SummaryHeader>
      <Explanation id={workflow.trace_id} tenant={workflow.tenant_id} events={events} />
      <div className="tab-bar">
        <Tabs name="tab" label="Views of the workflow" tabs={tabs} />
        <OutlineStatus outline={outline} total={workflow.event_count} />
      </div>
      <div className="split">
        <div className="pane">
          {events.length > 0 ? (
            <tab.view agents={agents} events={events} spans={spans} around={around} laneOf={laneOf} />
          ) : (
            placeholder
          )}
        </div>
        {chosenId && <Inspector id={chosenId} around={around} span={spans.get(chosenId)} />}
      </div>
      {events.length > 0 && <Outdated error={outline.error} retry={outline.retry} />}
    </>
  );
}
