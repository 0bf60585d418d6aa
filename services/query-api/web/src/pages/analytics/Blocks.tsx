import { agentName, formatCount } from "../../model/format";
import { workflowLink } from "../../state/router";
import { Age } from "../../ui/badges";
import { SortedTable } from "../../ui/SortedTable";
import { OverTime } from "./OverTime";
import { Breakdown, figure, type Measures, Report } from "./parts";
import type { Group, Reader } from "./report";

type Counted = { count: number };

interface Block {
  id: string;
  time: string;
  source: string;
  trace_id: string;
  tenant_id: string;
  policy: string | null;
  reason: string | null;
  action_blocked: string | null;
}

type BlocksReport = Record<"by_policy" | "by_action" | "by_source", (Group & Counted)[]> & { total: number; recent: Block[] };

async function read(reader: Reader) {
  const [report, buckets] = await Promise.all([
    reader.report<BlocksReport>("policy-blocked"),
    reader.buckets<Counted>({ of: "blocks", measures: ["count"] }),
  ]);
  return { ...report, buckets };
}

const countOf = ({ count }: Counted) => count;

const measures: Measures<Counted> = {
  tone: "policy",
  columns: [figure("Blocks", countOf, ({ count }) => formatCount(count))],
  main: "Blocks",
};

export function Blocks() {
  return (
    <Report name="blocks" read={read} lacks={({ total }) => total === 0 && "policy blocks"}>
      {({ total, by_policy, by_action, by_source, buckets, recent }) => (
        <>
          <OverTime noun="Blocks" tone="policy" buckets={buckets} measure={countOf} runs={{ blocked: "true" }} />
          <div className="cards">
            <Breakdown noun="Policy" filter="policy" groups={by_policy} {...measures} />
            <Breakdown noun="Action" filter="action_blocked" groups={by_action} {...measures} />
            <Breakdown noun="Agent" filter="blocked_source" groups={by_source} nameOf={agentName} {...measures} />
          </div>
          <div className="card">
            <h2>
              The latest {formatCount(recent.length)} of {formatCount(total)}
            </h2>
            <SortedTable
              label="Latest"
              name="latest"
              rows={recent}
              keyOf={({ tenant_id, trace_id, id }) => `${tenant_id}\0${trace_id}\0${id}`}
              columns={[
                {
                  title: "Reason",
                  cell: ({ tenant_id, trace_id, id, reason }) => (
                    <a href={workflowLink(tenant_id, trace_id, { event: id })} title={reason ?? undefined}>
                      {reason || id}
                    </a>
                  ),
                },
                { title: "Policy", cell: ({ policy }) => policy ?? "–" },
                { title: "Action", minor: true, cell: ({ action_blocked }) => action_blocked ?? "–" },
                { title: "Agent", minor: true, cell: ({ source }) => agentName(source) },
                { title: "When", figure: true, className: "muted", cell: ({ time }) => <Age time={time} /> },
              ]}
            />
          </div>
        </>
      )}
    </Report>
  );
}
