import { formatCount, formatDuration, formatShare, plural } from "../../model/format";
import type { Tone } from "../../model/tone";
import { workflowLink } from "../../state/router";
import { ShareBar } from "../../ui/badges";
import { figures, Table } from "../../ui/Table";
import { Tile } from "../../ui/Tile";
import { Report } from "./parts";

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
  anomalies: {
    trace_id: string;
    tenant_id: string;
    max_score: number;
    severity: keyof typeof tones;
    flags: { metric: Metric; value: number; baseline_median: number }[];
  }[];
}

export function Anomalies() {
  return (
    <Report<AnomaliesReport> name="anomalies" lacks={({ trace_count }) => trace_count === 0 && "workflows"}>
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
            {anomalies.length === 0 ? (
              <p className="nothing">None does.</p>
            ) : (
              <Table
                label="Workflows that stand out"
                columns={["Workflow", "Severity", "Why", "Distance from the median", ...figures("Score")]}
              >
                {anomalies.map(({ trace_id, tenant_id, max_score, severity, flags }) => (
                  <tr key={`${tenant_id}\0${trace_id}`}>
                    <td>
                      <a className="mono" href={workflowLink(tenant_id, trace_id)}>
                        {trace_id}
                      </a>
                    </td>
                    <td>
                      <span className="badge" data-tone={tones[severity]}>
                        {severity}
                      </span>
                    </td>
                    <td className="wraps">
                      {flags.map(({ metric, value, baseline_median }) => {
                        const { title, format } = metrics[metric];
                        return (
                          <div key={metric}>
                            {title} <strong>{format(value)}</strong>{" "}
                            <span className="muted">against {format(baseline_median)}</span>
                          </div>
                        );
                      })}
                    </td>
                    <td className="share" data-tone={tones[severity]}>
                      <ShareBar share={max_score / (anomalies[0]?.max_score ?? 1)} />
                    </td>
                    <td className="number">{max_score.toFixed(1)}</td>
                  </tr>
                ))}
              </Table>
            )}
          </div>
        </>
      )}
    </Report>
  );
}
