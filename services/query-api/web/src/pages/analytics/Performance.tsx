import { agentName, formatCount, formatDuration, formatShare } from "../../model/format";
import type { Latency, Status } from "../../model/types";
import { workflowLink } from "../../state/router";
import { Age, FailureCount, StatusBadge } from "../../ui/badges";
import { SortedTable } from "../../ui/SortedTable";
import { Tile } from "../../ui/Tile";
import { Breakdown, figure, Report } from "./parts";
import type { Group, Reader } from "./report";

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
  { filter: "tool", noun: "Tool", tone: "tool" },
  { filter: "model", noun: "Model", tone: "model" },
  { filter: "agent", noun: "Agent", tone: "task" },
  { filter: "operation", noun: "Operation", tone: "handoff" },
] as const;

type PerformanceReport = Record<`by_${(typeof breakdowns)[number]["filter"]}`, (Stats & Group)[]> & {
  overall: Stats | null;
  slowest: Operation[];
  percentile_error: number;
};

const read = (reader: Reader) => reader.report<PerformanceReport>("performance");

const percentile = (rank: "p50" | "p95" | "p99") => ({
  ...figure<Stats>(
    rank,
    (stats) => stats[rank],
    (stats) => formatDuration(stats[rank]),
  ),
  minor: rank !== "p95",
});

const columns = [
  figure<Stats>(
    "Count",
    ({ count }) => count,
    ({ count }) => formatCount(count),
  ),
  figure<Stats>(
    "Failed",
    ({ failures }) => failures,
    ({ failures }) => <FailureCount count={failures} />,
  ),
  percentile("p50"),
  percentile("p95"),
  percentile("p99"),
];

export function Performance() {
  return (
    <Report name="performance" read={read} lacks={({ overall }) => !overall && "timed calls or tasks"}>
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
            {breakdowns.map(({ filter, noun, tone }) => (
              <Breakdown
                key={filter}
                noun={noun}
                filter={filter}
                groups={groups[`by_${filter}`]}
                tone={tone}
                main="p95"
                columns={columns}
                nameOf={filter === "agent" ? agentName : undefined}
              />
            ))}
          </div>
          <div className="card breakdown">
            <h2>Slowest</h2>
            <SortedTable
              label="Slowest"
              name="slowest"
              rows={slowest}
              keyOf={({ tenant_id, trace_id, id }) => `${tenant_id}\0${trace_id}\0${id}`}
              columns={[
                {
                  title: "Name",
                  cell: ({ tenant_id, trace_id, id, name }) => (
                    <a href={workflowLink(tenant_id, trace_id, { event: id })}>{name || id}</a>
                  ),
                },
                { title: "Kind", minor: true, className: "muted", cell: ({ kind }) => kind },
                { title: "Agent", minor: true, cell: ({ agent }) => agentName(agent) },
                { title: "Status", cell: ({ status }) => <StatusBadge status={status} /> },
                { title: "Duration", figure: true, cell: ({ duration_ms }) => formatDuration(duration_ms) },
                {
                  title: "Ended",
                  figure: true,
                  minor: true,
                  className: "muted",
                  cell: ({ ended_at }) => <Age time={ended_at} />,
                },
              ]}
            />
          </div>
        </>
      )}
    </Report>
  );
}
