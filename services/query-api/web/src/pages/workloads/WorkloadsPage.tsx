import { Boxes } from "lucide-react";
import { formatCount } from "../../model/format";
import { linkTo, useRoute } from "../../state/router";
import { useScope } from "../../state/scope";
import { Answer, Empty } from "../../ui/states";
import { Table } from "../../ui/Table";
import { WorkloadView } from "./WorkloadView";
import { type Deployment, FigureCells, figureColumns, shortId, useDeployments } from "./workload";

export default function WorkloadsPage() {
  const { id } = useRoute().params;
  return <div className="page">{id ? <WorkloadView id={id} /> : <Workloads />}</div>;
}

function Workloads() {
  const query = useDeployments(useScope().tenant);
  return (
    <>
      <h1>Workloads</h1>
      <Answer to={query}>
        {({ workloads, total }) => (
          <>
            {total === 0 && (
              <Empty icon={Boxes} title="No workload has run yet">
                <p>Runs of Codon workloads and of the Go runtime appear here, grouped by Logic ID and deployment.</p>
              </Empty>
            )}
            {[...Map.groupBy(workloads, ({ tenant_id, name }) => `${tenant_id}\0${name}`)].map(([key, rows]) => (
              <Versions key={key} rows={rows} />
            ))}
            {total > workloads.length && (
              <p className="muted">
                These are the {formatCount(workloads.length)} of {formatCount(total)} that ran last.
              </p>
            )}
          </>
        )}
      </Answer>
    </>
  );
}

function Versions({ rows }: { rows: Deployment[] }) {
  const { several } = useScope();
  const name = rows[0]?.name ?? "Unnamed";
  return (
    <div className="card">
      <header>
        <h2 className="cut">{name}</h2>
        {several && <span className="muted">{rows[0]?.tenant_id}</span>}
      </header>
      <Table label={`Versions of ${name}`} columns={["Logic ID", "Version", "Deployment", ...figureColumns]}>
        {rows.map((row) => (
          <tr key={`${row.logic_id}\0${row.deployment_id}`}>
            <td>
              <a
                className="mono"
                title={row.logic_id}
                href={linkTo("workloads", { owner: row.tenant_id, id: row.logic_id, deployment: row.deployment_id ?? "" })}
              >
                {shortId(row.logic_id)}
              </a>
            </td>
            <td>{row.version ?? "–"}</td>
            <td>{row.deployment_id ?? "–"}</td>
            <FigureCells of={row} />
          </tr>
        ))}
      </Table>
    </div>
  );
}
