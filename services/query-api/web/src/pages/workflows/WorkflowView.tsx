import { ChartGantt, ListTree, Network } from "lucide-react";
import { useMemo } from "react";
import { item } from "../../api/client";
import { useOutline } from "../../api/outline";
import { useLiveRead } from "../../api/queries";
import { newsOf, useQuietChanges, useRun, useSummary } from "../../api/run";
import { GraphPane } from "../../events/GraphPane";
import { Inspector } from "../../events/Inspector";
import { OutlineStatus } from "../../events/OutlineStatus";
import { indexEvents } from "../../model/causes";
import { formatCount } from "../../model/format";
import type { WorkflowReading } from "../../model/types";
import { useRoute } from "../../state/router";
import { useScope } from "../../state/scope";
import { Tabs, useTab } from "../../ui/controls";
import { SummaryHeader } from "../../ui/SummaryHeader";
import { Answer, Outdated, Pending } from "../../ui/states";
import { Feedback } from "../scores/Feedback";
import { AgentTree } from "./AgentTree";
import { Exchange } from "./Exchange";
import { Explanation } from "./Explanation";
import type { Explained } from "./explained";
import { Waterfall } from "./Waterfall";
import { WorkflowFacts } from "./WorkflowFacts";

const tabs = [
  { name: "waterfall", title: "Waterfall", icon: ChartGantt, view: Waterfall },
  { name: "tree", title: "Agent tree", icon: ListTree, view: AgentTree },
  { name: "graph", title: "Causation DAG", icon: Network, view: GraphPane },
] as const;

export function WorkflowView({ id, owner }: { id: string; owner?: string }) {
  const { tenant } = useScope();
  const query = useSummary<WorkflowReading>("workflows", { id, tenant: owner ?? tenant });
  return <Answer to={query}>{(workflow) => <Loaded workflow={workflow} />}</Answer>;
}

function Loaded({ workflow }: { workflow: WorkflowReading }) {
  const { event: chosenId } = useRoute().params;
  const tab = useTab("tab", tabs);
  const ref = { id: workflow.trace_id, tenant: workflow.tenant_id };
  useQuietChanges(workflow);
  const explained = useLiveRead<Explained>(item("workflows", ref, "explain"), newsOf("workflows", ref.id));
  const steps = useRun("workflows", ref);
  const run = steps.data;
  const outline = useOutline({ of: "workflows", ...ref, shared: useScope().shared });
  const { events } = outline;
  const index = useMemo(() => indexEvents(events), [events]);
  const around = { tenant: ref.tenant, index, run };

  const trouble = steps.error ? { error: steps.error, retry: steps.refetch } : outline;
  const placeholder = <Pending error={trouble.error} retry={trouble.retry} />;
  const ready = run && events.length > 0;
  return (
    <>
      <SummaryHeader summary={workflow} id={ref.id} noun="workflow" name={workflow.name} durationMs={workflow.duration_ms}>
        <WorkflowFacts workflow={workflow} />
      </SummaryHeader>
      <Exchange workflow={workflow} cause={explained.data?.failure} />
      <Feedback workflow={workflow} />
      <Explanation data={explained.data} error={explained.error} />
      <div className="tab-bar">
        <Tabs name="tab" label="Views of the workflow" tabs={tabs} />
        {run?.truncated && tab.name !== "graph" ? (
          <span className="outline-status muted">
            The first {formatCount(run.event_count)} of {formatCount(workflow.event_count)} events
          </span>
        ) : (
          <OutlineStatus outline={outline} total={workflow.event_count} />
        )}
      </div>
      <div className="split">
        <div className="pane">{ready ? <tab.view run={run} events={events} around={around} /> : placeholder}</div>
        {chosenId && <Inspector id={chosenId} around={around} />}
      </div>
      {ready && <Outdated error={trouble.error} retry={trouble.retry} />}
    </>
  );
}
