import { agentName, formatCount, formatDuration, formatShare } from "../../model/format";
import type { Latency, Status } from "../../model/types";
import { workflowLink } from "../../state/router";
import { Age, FailureCount, StatusBadge } from "../../ui/badges";
import { figures, Table } from "../../ui/Table";
import { Tile } from "../../ui/Tile";
import { Breakdown, Report } from "./parts";
import type { Group } from "./report";

type Stats = Latency & { failures: number };

interface Operation {
  id: string;
  kind: string;
  name: string | null;
  agent: string;
  status: Status;
  duration_ms: number;
  ended_at: string;
  trace_id: string;
  tenant_id: string;
}

const breakdowns = [
  { field: "by_tool", noun: "Tool", tone: "tool" },
  { field: "by_model", noun: "Model", tone: "model" },
  { field: "by_agent", noun: "Agent", tone: "task" },
  { field: "by_operation", noun: "Operation", tone: "handoff" },
] as const;

type PerformanceReport = Record<(typeof breakdowns)[number]["field"], (Stats & Group)[]> & {
  overall: Stats | null;
  slowest: Operation[];
  percentile_error: number;
};

const columns = {
  Count: (stats: Stats) => formatCount(stats.count),
  Failed: (stats: Stats) => <FailureCount count={stats.failures} />,
  p50: (stats: Stats) => formatDuration(stats.p50),
  p95: (stats: Stats) => formatDuration(stats.p95),
  p99: (stats: Stats) => formatDuration(stats.p99),
};

export function Performance() {
  return (
    <Report<PerformanceReport> name="performance" lacks={({ overall }) => !overall && "timed calls or tasks"}>
      {({ overall, slowest, percentile_error, ...groups }) => (
        <>
          {overall && (
            <div className="cards tiles">
              <Tile
                title="Operations"
                figure={formatCount(overall.count)}
                note={`${formatShare(overall.failures / overall.count)} failed`}
              />
              {(["p50", "p95", "p99"] as const).map((rank) => (
                <Tile
                  key={rank}
                  title={`Latency, ${rank}`}
                  figure={formatDuration(overall[rank])}
                  note={`To within ${formatShare(percentile_error)}`}
                />
              ))}
            </div>
          )}
          <div className="cards wide">
            {breakdowns.map(({ field, noun, tone }) => (
              <Breakdown
                key={field}
                noun={noun}
                groups={groups[field]}
                tone={tone}
                bar={["Latency, p95", (stats) => stats.p95]}
                columns={columns}
                nameOf={field === "by_agent" ? agentName : undefined}
              />
            ))}
          </div>
          <div className="card breakdown">
            <h2>Slowest</h2>
            <Table label="Slowest" columns={["Name", "Kind", "Agent", "Status", ...figures("Duration", "Ended")]}>
              {slowest.map(({ id, kind, name, agent, status, duration_ms, ended_at, trace_id, tenant_id }) => (
                <tr key={`${tenant_id}\0${id}`}>
                  <td>
                    <a href={workflowLink(tenant_id, trace_id, { event: id })}>{name || id}</a>
                  </td>
                  <td className="muted">{kind}</td>
                  <td>{agentName(agent)}</td>
                  <td>
                    <StatusBadge status={status} />
                  </td>
                  <td className="number">{formatDuration(duration_ms)}</td>
                  <td className="number muted">
                    <Age time={ended_at} />
                  </td>
                </tr>
              ))}
            </Table>
          </div>
        </>
      )}
    </Report>
  );
}
