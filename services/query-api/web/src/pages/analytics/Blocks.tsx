import { agentName, formatCount } from "../../model/format";
import { workflowLink } from "../../state/router";
import { Age } from "../../ui/badges";
import { figures, Table } from "../../ui/Table";
import { Breakdown, Daily, type Measures, Report } from "./parts";
import type { Group } from "./report";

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

type BlocksReport = Record<"by_policy" | "by_action" | "by_source", (Group & Counted)[]> & {
  total: number;
  by_day: (Counted & { date: string; href: string })[];
  recent: Block[];
};

const countOf = ({ count }: Counted) => count;
const measures: Measures<Counted> = {
  tone: "policy",
  bar: ["Relative count", countOf],
  columns: { Blocks: ({ count }) => formatCount(count) },
};

export function Blocks() {
  return (
    <Report<BlocksReport> name="policy-blocked" lacks={({ total }) => total === 0 && "policy blocks"}>
      {({ total, by_policy, by_action, by_source, by_day, recent }) => (
        <>
          <Daily title="Blocks a day" tone="policy" figure={formatCount(total)} days={by_day} measure={countOf} />
          <div className="cards">
            <Breakdown noun="Policy" groups={by_policy} {...measures} />
            <Breakdown noun="Action" groups={by_action} {...measures} />
            <Breakdown noun="Agent" groups={by_source} nameOf={agentName} {...measures} />
          </div>
          <div className="card">
            <h2>Latest</h2>
            <Table label="Latest" columns={["Policy", "Action", "Agent", "Reason", ...figures("When")]}>
              {recent.map(({ id, time, source, trace_id, tenant_id, policy, reason, action_blocked }) => (
                <tr key={`${tenant_id}\0${id}`}>
                  <td>
                    <a href={workflowLink(tenant_id, trace_id, { event: id })}>{policy || id}</a>
                  </td>
                  <td>{action_blocked ?? "–"}</td>
                  <td>{agentName(source)}</td>
                  <td className="wraps">{reason ?? "–"}</td>
                  <td className="number muted">
                    <Age time={time} />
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
