import type { ReactNode } from "react";
import { useEditable } from "../api/identity";
import { useChange } from "../api/queries";
import { changeWebhooks, sessionNotices, type Webhook } from "../api/webhooks";
import { Age } from "./badges";
import { ActionButton, ConfirmButton } from "./controls";
import { describeFilters } from "./FilterFields";
import { SendTest } from "./SendTest";
import { Problem } from "./states";
import { Table } from "./Table";

interface Props {
  webhooks: Webhook[];
  withTenant: boolean;
  /** A column of the page's own. */
  column: { title: string; cell: (webhook: Webhook) => ReactNode };
}

function describeTypes(types: string[]): string {
  if (!types.includes("*")) return types.join(", ");
  const leftOut = sessionNotices.filter((type) => !types.includes(type));
  const listed = ["Every event", ...types.filter((type) => type !== "*")].join(", ");
  return leftOut.length > 0 ? `${listed}, but not ${leftOut.join(" or ")}` : listed;
}

export function WebhookTable({ webhooks, withTenant, column }: Props) {
  const isEditable = useEditable();
  const withActions = webhooks.some(({ tenant_id }) => isEditable(tenant_id));
  if (webhooks.length === 0) return <p className="nothing">There are no webhooks yet.</p>;
  return (
    <Table
      label="Webhooks"
      columns={["Target", withTenant && "Tenant", "Events", "Created", "State", column.title, withActions && "Action"]}
    >
      {webhooks.map((webhook) => (
        <tr key={webhook.id}>
          <td className="mono" title={webhook.target_url}>
            {webhook.target_url}
          </td>
          {withTenant && <td>{webhook.tenant_id}</td>}
          <td className="wraps">
            {describeTypes(webhook.event_types)}
            <div className="muted">
              {[webhook.format === "slack" && "Slack message", describeFilters(webhook.filters)].filter(Boolean).join(", ")}
            </div>
          </td>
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
          {isEditable(webhook.tenant_id) ? <Actions webhook={webhook} /> : withActions && <td />}
        </tr>
      ))}
    </Table>
  );
}

function Actions({ webhook: { id, tenant_id, enabled } }: { webhook: Webhook }) {
  const update = useChange(() => changeWebhooks(tenant_id, "PATCH", [id], { enabled: !enabled }));
  const remove = useChange(() => changeWebhooks(tenant_id, "DELETE", [id]));
  return (
    <td className="actions">
      {enabled && <SendTest tenant={tenant_id} send={() => changeWebhooks(tenant_id, "POST", [id, "test"])} />}{" "}
      <ActionButton disabled={update.isPending} onClick={() => update.start()}>
        {enabled ? "Disable" : "Enable"}
      </ActionButton>{" "}
      <ConfirmButton verb="Delete" disabled={remove.isPending} onConfirm={() => remove.start()} />
      <Problem error={update.error ?? remove.error} />
    </td>
  );
}
