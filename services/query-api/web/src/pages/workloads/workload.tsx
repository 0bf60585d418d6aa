// The shapes of workloads, and the figures that a version, a deployment and a node all have.
import type { ReactNode } from "react";
import { caughtUp, item } from "../../api/client";
import { anyEvent, useLiveRead } from "../../api/queries";
import { formatCount, formatDuration } from "../../model/format";
import type { Latency, Tokens } from "../../model/types";
import { useRoute } from "../../state/router";
import { useScope } from "../../state/scope";
import { FailureCount } from "../../ui/badges";
import { figures } from "../../ui/Table";
import { Cost, TokenCount } from "../../ui/usage";

export interface Figures {
  runs: number;
  failures: number;
  latency_ms: Latency | null;
  usage?: Tokens;
}

export interface Version extends Figures {
  tenant_id: string;
  logic_id: string;
  name: string | null;
  version: string | null;
}

export interface Deployment extends Version {
  deployment_id: string | null;
  last_run_hour: string;
}

export interface WorkloadNode extends Figures {
  name: string;
  role: string | null;
  nodespec_id: string | null;
}

export interface Workload extends Version {
  deployments: Deployment[];
  nodes: WorkloadNode[];
  edges: { source: string; target: string }[];
}

const restMs = 3000;

export function useDeployments(tenant?: string, name?: string) {
  return useLiveRead<{ workloads: Deployment[]; total: number }>(
    { path: "workloads", params: { ...caughtUp, tenant, name } },
    anyEvent,
    restMs,
  );
}

export function useWorkload(id: string, deployment_id?: string) {
  const { owner } = useRoute().params;
  const { tenant } = useScope();
  return useLiveRead<Workload>(
    item("workloads", { id, tenant: owner ?? tenant }, undefined, { ...caughtUp, deployment_id }),
    anyEvent,
    restMs,
  );
}

/** A Logic ID is a long hash, or a name that may differ from others only at its end. */
export const shortId = (id: string) => (id.length > 20 ? `${id.slice(0, 8)}…${id.slice(-8)}` : id);
export const labelOf = ({ version, logic_id }: Version) => (version ? `${version} (${shortId(logic_id)})` : shortId(logic_id));

const versions = new Intl.Collator("en", { numeric: true });

function ageOf({ version, deployments }: Workload) {
  const [, release = "", early = ""] = /^([^-]*)(.*)$/s.exec(version ?? "") ?? [];
  return { release, early, lastRun: deployments[0]?.last_run_hour ?? "" };
}

/** Orders by version, where 2.0-rc1 comes before 2.0, and then by the last run. */
export function olderFirst(one: Workload, other: Workload): number {
  const [a, b] = [ageOf(one), ageOf(other)];
  return (
    versions.compare(a.release, b.release) ||
    Number(!a.early) - Number(!b.early) ||
    versions.compare(a.early, b.early) ||
    versions.compare(a.lastRun, b.lastRun)
  );
}

const cells: Record<string, (of: Figures) => ReactNode> = {
  Runs: ({ runs }) => formatCount(runs),
  Failed: ({ failures }) => <FailureCount count={failures} />,
  p50: ({ latency_ms }) => (latency_ms ? formatDuration(latency_ms.p50) : "–"),
  p95: ({ latency_ms }) => (latency_ms ? formatDuration(latency_ms.p95) : "–"),
  Tokens: ({ usage }) => <TokenCount usage={usage} />,
  Cost: ({ usage }) => <Cost usage={usage} />,
};

export const figureColumns = figures(...Object.keys(cells));

export function FigureCells({ of }: { of: Figures }) {
  return Object.entries(cells).map(([title, cell]) => (
    <td key={title} className="number">
      {cell(of)}
    </td>
  ));
}
