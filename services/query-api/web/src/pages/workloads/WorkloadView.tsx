import { GitCompare } from "lucide-react";
import { isRefusal } from "../../api/client";
import { plural } from "../../model/format";
import { go, linkTo, linkWith, useRoute } from "../../state/router";
import { BackLink, CopyButton, SelectFilter } from "../../ui/controls";
import { Id } from "../../ui/Id";
import { Answer, Empty } from "../../ui/states";
import { Table } from "../../ui/Table";
import { Changes } from "./Changes";
import { NodeGraph } from "./NodeGraph";
import { FigureCells, figureColumns, labelOf, olderFirst, useDeployments, useWorkload, type Workload } from "./workload";

export function WorkloadView({ id }: { id: string }) {
  const { deployment, versus } = useRoute().params;
  return (
    <Answer to={useWorkload(id, deployment)}>
      {(workload) => (
        <>
          <Title workload={workload} />
          {versus ? (
            <Comparison workload={workload} versus={versus} />
          ) : (
            <VersionCard workload={workload} deployment={deployment} />
          )}
        </>
      )}
    </Answer>
  );
}

function Title({ workload: { tenant_id, logic_id, name } }: { workload: Workload }) {
  const { versus = "" } = useRoute().params;
  const known = useDeployments(tenant_id, name ?? undefined).data?.workloads ?? [];
  const deployments = known.flatMap((row) => (row.logic_id === logic_id && row.deployment_id) || []);
  const others = new Map(known.filter((row) => row.logic_id !== logic_id).map((row) => [row.logic_id, labelOf(row)]));
  return (
    <div className="page-title">
      <div className="summary-title">
        <BackLink href={linkTo("workloads")} label="All workloads" />
        <h1 className="cut">{name ?? "Unnamed"}</h1>
        <Id>{logic_id}</Id>
        <CopyButton text={logic_id} label="Copy the Logic ID" />
      </div>
      <div className="inline-form">
        <SelectFilter name="deployment" label="Deployment" any="All deployments" options={deployments} />
        <select
          aria-label="Compare with"
          value={versus}
          disabled={others.size === 0}
          onChange={(e) => go(linkWith({ versus: e.target.value }))}
        >
          <option value="">{others.size === 0 ? "No other version" : "Compare with…"}</option>
          {[...others].map(([id, label]) => (
            <option key={id} value={id}>
              {label}
            </option>
          ))}
        </select>
      </div>
    </div>
  );
}

/** Both are taken in the same deployment, and the older comes first. */
function Comparison({ workload, versus }: { workload: Workload; versus: string }) {
  const { deployment } = useRoute().params;
  const query = useWorkload(versus, deployment);
  if (deployment && isRefusal(query.error, 404)) {
    return (
      <Empty icon={GitCompare} title={`The other version has not run in ${deployment}`}>
        <a href={linkWith({ deployment: "" })}>Compare all deployments of both</a>
      </Empty>
    );
  }
  return (
    <Answer to={query}>
      {(other) => {
        const [older, newer] = olderFirst(workload, other) > 0 ? [other, workload] : [workload, other];
        return (
          <>
            <Changes from={older} to={newer} />
            <div className="cards wide">
              <VersionCard workload={older} deployment={deployment} />
              <VersionCard workload={newer} deployment={deployment} />
            </div>
          </>
        );
      }}
    </Answer>
  );
}

function VersionCard({ workload, deployment }: { workload: Workload; deployment?: string }) {
  const label = labelOf(workload);
  const runs = { tenant: workload.tenant_id, logic_id: workload.logic_id, deployment_id: deployment };
  return (
    <div className="card breakdown">
      <header>
        <h2 className="cut">
          {label} <span className="muted">in {deployment ?? "all deployments"}</span>
        </h2>
        <a className="number" href={linkTo("workflows", runs)}>
          See {plural(workload.runs, "run")}
        </a>
      </header>
      <NodeGraph label={`Graph of ${label}`} nodes={workload.nodes} edges={workload.edges} />
      <Table label={`Nodes of ${label}`} columns={["Node", ...figureColumns]}>
        {workload.nodes.map((node) => (
          <tr key={node.name}>
            <td>
              {node.name} <span className="muted">{node.role}</span>
            </td>
            <FigureCells of={node} />
          </tr>
        ))}
        <tr>
          <td>
            <strong>Whole run</strong>
          </td>
          <FigureCells of={workload} />
        </tr>
      </Table>
    </div>
  );
}
