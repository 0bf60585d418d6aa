import type { WorkflowReading } from "../../model/types";
import { useRoute } from "../../state/router";
import { RunCells, RunHead } from "../../ui/RunRow";
import { type ListKind, SummaryList } from "../../ui/SummaryList";
import { RegressionSet } from "../compare/RegressionSet";
import { ExportMenu } from "./ExportMenu";
import { WorkflowView } from "./WorkflowView";

const workflows: ListKind<WorkflowReading> = {
  path: "workflows",
  title: "Workflows",
  idOf: (workflow) => workflow.trace_id,
  keyOf: (workflow) => `${workflow.tenant_id}\0${workflow.trace_id}`,
  rowClass: "run-row",
  rowHeights: { wide: 56, narrow: 94 },
  Head: RunHead,
  Cells: RunCells,
};

export function WorkflowsPage() {
  const { id, owner, sort } = useRoute().params;
  return id ? (
    <WorkflowView key={`${owner}\0${id}`} id={id} owner={owner} />
  ) : (
    <SummaryList kind={workflows} own={{ sort }}>
      <ExportMenu>
        <RegressionSet />
      </ExportMenu>
    </SummaryList>
  );
}
