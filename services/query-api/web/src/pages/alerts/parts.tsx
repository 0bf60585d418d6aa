import type { Alert, Notice } from "../../api/alerts";
import { formatDateTime, parseTime } from "../../model/format";
import type { Tone } from "../../model/tone";
import { linkTo } from "../../state/router";
import { Table } from "../../ui/Table";

/** The stream does not say when a rule is checked. */
export const rereadMs = 5000;

const tones = { firing: "failure", pending: "policy", ok: "success", disabled: "neutral" } satisfies Record<Alert["state"], Tone>;
/** The most urgent comes first. */
export const states = Object.keys(tones);

export function StateBadge({ state }: { state: Alert["state"] }) {
  return (
    <span className="badge" data-tone={tones[state]}>
      {state}
    </span>
  );
}

export function Notices({ label, tenant, notices }: { label: string; tenant: string; notices: Notice[] }) {
  return (
    <Table label={label} columns={["Time", "What", "Message"]}>
      {notices.map(({ type, time, message, failure_id }) => (
        <tr key={`${time} ${type} ${failure_id}`}>
          <td className="muted narrow">{formatDateTime(parseTime(time))}</td>
          <td className="narrow">
            <span className="badge" data-tone={type === "alert.fired" ? "failure" : "success"}>
              {type.replace("alert.", "")}
            </span>
          </td>
          <td className="wraps">
            {failure_id ? <a href={linkTo("failures", { owner: tenant, id: failure_id })}>{message}</a> : message}
          </td>
        </tr>
      ))}
    </Table>
  );
}
