import { formatCost, formatCount, formatDuration, formatShare } from "../../model/format";
import { figures, Table } from "../../ui/Table";
import { type Figures, labelOf, type Workload, type WorkloadNode } from "./workload";

interface Measure {
  title: string;
  of: (figures: Figures) => number | undefined;
  format: (value: number) => string;
  /** A difference up to this is none, whatever its share. */
  noise?: number;
}

/** Scheduling alone moves a step's time by this much. */
const noiseMs = 1;
/** Each percentile may be off by 1%, so a smaller difference is none. */
const noiseShare = 0.02;

const eachRun = (total: number | null | undefined, runs: number) =>
  typeof total === "number" && runs ? total / runs : undefined;

/** Versions run different numbers of times, so only rates compare. Less is better in each. */
const measures: Measure[] = [
  { title: "p50", of: ({ latency_ms }) => latency_ms?.p50, format: formatDuration, noise: noiseMs },
  { title: "p95", of: ({ latency_ms }) => latency_ms?.p95, format: formatDuration, noise: noiseMs },
  { title: "Failure rate", of: ({ failures, runs }) => eachRun(failures, runs), format: formatShare },
  {
    title: "Tokens a run",
    of: ({ usage, runs }) => eachRun(usage?.total_tokens, runs),
    format: (n) => formatCount(Math.round(n)),
  },
  { title: "Cost a run", of: ({ usage, runs }) => eachRun(usage?.cost_usd, runs), format: formatCost },
];

/** Matches the nodes of two versions by name. */
export function Changes({ from, to }: { from: Workload; to: Workload }) {
  const byName = ({ nodes }: Workload) => new Map(nodes.map((node) => [node.name, node]));
  const [before, after] = [byName(from), byName(to)];
  return (
    <div className="card breakdown">
      <h2>
        From {labelOf(from)} to {labelOf(to)}
      </h2>
      <Table label="Changes" columns={["Node", ...figures(...measures.map(({ title }) => title))]}>
        {[...new Set([...before.keys(), ...after.keys()])].map((name) => (
          <tr key={name}>
            <td title={name}>
              {name} <NodeChange before={before.get(name)} after={after.get(name)} />
            </td>
            <Cells before={before.get(name)} after={after.get(name)} />
          </tr>
        ))}
        <tr>
          <td>
            <strong>Whole run</strong>
          </td>
          <Cells before={from} after={to} />
        </tr>
      </Table>
      <Edges title="Edges added" of={to} without={from} />
      <Edges title="Edges removed" of={from} without={to} />
    </div>
  );
}

function NodeChange({ before, after }: { before?: WorkloadNode; after?: WorkloadNode }) {
  if (!before || !after) return <span className="tag">{after ? "added" : "removed"}</span>;
  if (before.role !== after.role) {
    return (
      <span className="tag">
        role {before.role ?? "–"} → {after.role ?? "–"}
      </span>
    );
  }
  return (
    before.nodespec_id !== after.nodespec_id && (
      <span className="tag" title="Its NodeSpec ID differs, which goes by such things as its prompt, model and signature.">
        spec changed
      </span>
    )
  );
}

function Edges({ title, of, without }: { title: string; of: Workload; without: Workload }) {
  const spell = ({ edges }: Workload) => edges.map(({ source, target }) => `${source} → ${target}`);
  const others = new Set(spell(without));
  const edges = spell(of).filter((edge) => !others.has(edge));
  return (
    edges.length > 0 && (
      <p>
        <span className="muted">{title}:</span> {edges.join(", ")}
      </p>
    )
  );
}

function Cells({ before, after }: { before?: Figures; after?: Figures }) {
  return measures.map(({ title, of, format, noise = 0 }) => {
    const [a, b] = [before && of(before), after && of(after)];
    const spell = (value?: number) => (value === undefined ? "–" : format(value));
    const differs = a !== undefined && b !== undefined && Math.abs(b - a) > Math.max(noise, noiseShare * a);
    return (
      <td key={title} className="number">
        {a !== undefined && <span className="muted">{spell(a)} →</span>}{" "}
        {differs ? (
          <span className="badge" data-tone={b < a ? "success" : "failure"}>
            {spell(b)}
          </span>
        ) : (
          spell(b)
        )}
      </td>
    );
  });
}
