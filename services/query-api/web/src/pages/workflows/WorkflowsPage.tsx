import { formatCount } from "../../model/format";
import type { Workflow } from "../../model/types";
import { useRoute } from "../../state/router";
import { type ListKind, SummaryList } from "../../ui/SummaryList";
import { WorkflowView } from "./WorkflowView";

const workflows: ListKind<Workflow> = {
  path: "workflows",
  title: "Workflows",
  idTitle: "Trace",
  idOf: (workflow) => workflow.trace_id,
  keyOf: (workflow) => `${workflow.tenant_id}\0${workflow.trace_id}`,
  linkedFilters: {
    conversation_id: "Conversation",
    logic_id: "Logic ID",
    deployment_id: "Deployment",
    tool: "Tool",
    model: "Model",
    agent: "Agent",
    operation: "Operation",
    policy: "Policy",
    action_blocked: "Blocked action",
    blocked_source: "Blocked source",
    blocked: "Blocked",
    active_since: "Active since",
    since: "Started since",
    until: "Started before",
  },
  column: { title: "Sessions", cell: (workflow) => formatCount(workflow.session_count) },
};

export function WorkflowsPage() {
  const { id, owner } = useRoute().params;
  return id ? <WorkflowView key={`${owner}\0${id}`} id={id} owner={owner} /> : <SummaryList kind={workflows} />;
}
