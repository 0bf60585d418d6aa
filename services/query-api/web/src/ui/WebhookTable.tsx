import type { ReactNode } from "react";
import { useChange } from "../api/queries";
import { changeWebhooks, type Manager, type Webhook } from "../api/webhooks";
import { Age } from "./badges";
import { ActionButton, ConfirmButton } from "./controls";
import { Problem } from "./states";
import { Table } from "./Table";

interface Props {
  webhooks: Webhook[];
  withTenant: boolean;
  /** Without one, nothing can be changed. */
  manager?: Manager;
  /** A column of the page's own. */
  column: { title: string; cell: (webhook: Webhook) => ReactNode };
}

export function WebhookTable({ webhooks, withTenant, manager, column }: Props) {
  if (webhooks.length === 0) return <p className="nothing">There are no webhooks yet.</p>;
  return (
    <Table
      label="Webhooks"
      columns={["Target", withTenant && "Tenant", "Events", "Created", "State", column.title, !!manager && "Action"]}
    >
      {webhooks.map((webhook) => (
        <tr key={webhook.id}>
          <td className="mono" title={webhook.target_url}>
            {webhook.target_url}
          </td>
          {withTenant && <td>{webhook.tenant_id}</td>}
          <td title={webhook.event_types.join(", ")}>{webhook.event_types.join(", ")}</td>
          <td className="muted">
            <Age time={webhook.created_at} />
          </td>
          <td>
            <span className="badge" data-tone={webhook.enabled ? "success" : "neutral"}>
              {webhook.enabled ? "enabled" : "disabled"}
            </span>{" "}
            {webhook.key_revoked && (
              <span className="badge" data-tone="policy">
                key revoked
              </span>
            )}
          </td>
          <td>{column.cell(webhook)}</td>
          {manager && <Actions webhook={webhook} manager={manager} />}
        </tr>
      ))}
    </Table>
  );
}

function Actions({ webhook: { id, enabled }, manager }: { webhook: Webhook; manager: Manager }) {
  const update = useChange(() => changeWebhooks(manager, "PATCH", [id], { enabled: !enabled }));
  const remove = useChange(() => changeWebhooks(manager, "DELETE", [id]));
  return (
    <td className="actions">
      <ActionButton disabled={update.isPending} onClick={() => update.start()}>
        {enabled ? "Disable" : "Enable"}
      </ActionButton>{" "}
      <ConfirmButton verb="Delete" disabled={remove.isPending} onConfirm={() => remove.start()} />
      <Problem error={update.error ?? remove.error} />
    </td>
  );
}
