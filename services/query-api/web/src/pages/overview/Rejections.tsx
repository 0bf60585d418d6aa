import { useState } from "react";
import { useLiveRead } from "../../api/queries";
import { formatCount } from "../../model/format";
import type { Rejection } from "../../model/types";
import { useScope } from "../../state/scope";
import { Age } from "../../ui/badges";
import { Outdated, Pending } from "../../ui/states";
import { Table } from "../../ui/Table";

const firstRows = 10;

export function Rejections() {
  const { tenant, several } = useScope();
  const [all, setAll] = useState(false);
  // While the pointer is on the table, its rows stay as they are.
  const [held, setHeld] = useState<Rejection[]>();
  const query = useLiveRead<{ rejections: Rejection[]; total: number; partial?: true }>(
    { path: "rejections", params: { tenant, limit: all ? "1000" : String(firstRows) } },
    (news) => news.rejected,
  );
  const { data } = query;
  return (
    <section className="card" aria-label="Rejected events">
      <header>
        <h2>Rejected events</h2>
        {data && data.total > firstRows && (
          <button type="button" className="link" onClick={() => setAll(!all)}>
            {all ? `Show the last ${firstRows}` : `Show all ${formatCount(data.total)}`}
          </button>
        )}
      </header>
      {!data && <Pending error={query.error} retry={query.refetch} />}
      {data?.rejections.length === 0 && (
        <p className="nothing">{data.partial ? "Redis, which keeps them, is not answering." : "No event has been rejected."}</p>
      )}
      {data && data.rejections.length > 0 && (
        <div onPointerEnter={() => setHeld(data.rejections)} onPointerLeave={() => setHeld(undefined)}>
          <Table label="Rejections" columns={["When", "Reason", "What was wrong", "Event", "Session", several && "Tenant"]}>
            {(held ?? data.rejections).map((rejection) => (
              <tr key={rejection.id}>
                <td className="muted">
                  <Age time={rejection.ts} />
                </td>
                <td>
                  <span className="badge" data-tone="failure">
                    {rejection.reason.replaceAll("_", " ")}
                  </span>
                </td>
                <td className="wraps">{rejection.errors?.join("\n") ?? rejection.detail}</td>
                <td className="mono">
                  {rejection.event_id ?? "–"} <span className="muted">{rejection.event_type}</span>
                </td>
                <td className="mono">{rejection.session_id ?? "–"}</td>
                {several && <td>{rejection.tenant_id}</td>}
              </tr>
            ))}
          </Table>
        </div>
      )}
      {data && <Outdated error={query.error} retry={query.refetch} />}
    </section>
  );
}
