import { formatCount, formatDuration, formatShare, formatShortCount, plural } from "../../model/format";
import type { Tone } from "../../model/tone";
import { workflowLink } from "../../state/router";
import { SortedTable } from "../../ui/SortedTable";
import { Tile } from "../../ui/Tile";
import { figure, Report } from "./parts";
import type { Reader } from "./report";

const metrics = {
  error_rate: { title: "Error rate", format: formatShare },
  policy_blocked_count: { title: "Policy blocks", format: formatCount },
  latency_max_ms: { title: "Slowest operation", format: formatDuration },
};
type Metric = keyof typeof metrics;

const tones = { low: "neutral", medium: "policy", high: "failure", critical: "failure" } satisfies Record<string, Tone>;

interface AnomaliesReport {
  trace_count: number;
  anomaly_count: number;
  truncated: boolean;
  baselines: Record<Metric, { median: number; value_threshold: number | null }>;
  anomalies: Anomaly[];
}

interface Anomaly {
  trace_id: string;
  tenant_id: string;
  max_score: number;
  severity: keyof typeof tones;
  flags: { metric: Metric; value: number; baseline_median: number }[];
}

const read = (reader: Reader) => reader.report<AnomaliesReport>("anomalies", { limit: "1000" });

export function Anomalies() {
  return (
    <Report name="anomalies" read={read} lacks={({ trace_count }) => trace_count === 0 && "workflows"}>
      {({ trace_count, anomaly_count, truncated, baselines, anomalies }) => (
        <>
          <div className="cards tiles">
            <Tile
              title="Anomalies"
              figure={formatCount(anomaly_count)}
              note={`Among ${truncated ? "the latest " : ""}${plural(trace_count, "workflow")}`}
              alarming={anomaly_count > 0}
            />
            {Object.entries(metrics).map(([name, { title, format }]) => {
              const { median, value_threshold: limit } = baselines[name as Metric];
              return (
                <Tile
                  key={name}
                  title={`${title}, median`}
                  figure={format(median)}
                  note={limit === null ? "Too few or too alike to judge" : `Flagged from ${format(limit)}`}
                />
              );
            })}
          </div>
          <div className="card">
            <h2>Workflows that stand out</h2>
            {anomalies.length === 0 ? <p className="nothing">None does.</p> : <AnomalyTable anomalies={anomalies} />}
            {anomaly_count > anomalies.length && (
              <p className="muted">
                These are the {formatCount(anomalies.length)} furthest from the median. Narrow the filters to see the others.
              </p>
            )}
          </div>
        </>
      )}
    </Report>
  );
}

function AnomalyTable({ anomalies }: { anomalies: Anomaly[] }) {
  return (
    <SortedTable
      label="Workflows that stand out"
      name="anomalies"
      rows={anomalies}
      keyOf={({ tenant_id, trace_id }) => `${tenant_id}\0${trace_id}`}
      initial="Score"
      firstRows={50}
      columns={[
        {
          title: "Workflow",
          cell: ({ tenant_id, trace_id }) => (
            <a className="mono" href={workflowLink(tenant_id, trace_id)}>
              {trace_id}
            </a>
          ),
        },
        {
          title: "Severity",
          minor: true,
          cell: ({ severity }) => (
            <span className="badge" data-tone={tones[severity]}>
              {severity}
            </span>
          ),
        },
        {
          title: "Why",
          className: "reasons",
          cell: ({ flags }) =>
            flags.map(({ metric, value, baseline_median }) => {
              const { title, format } = metrics[metric];
              return (
                <div key={metric}>
                  {title} <strong>{format(value)}</strong> <span className="muted">against {format(baseline_median)}</span>
                </div>
              );
            }),
        },
        figure<Anomaly>(
          "Score",
          ({ max_score }) => max_score,
          ({ max_score }) => formatShortCount(max_score),
        ),
      ]}
    />
  );
}
