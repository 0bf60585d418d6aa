import { useLiveRead } from "../../api/queries";
import { eventTypes } from "../../api/types";
import { linkWith, useRoute } from "../../app/router";
import { useScope } from "../../app/scope";
import { Age } from "../../ui/badges";
import { ConfirmButton } from "../../ui/controls";
import { CreateForm } from "../../ui/forms";
import { Answer, Problem } from "../../ui/states";
import { Table } from "../../ui/Table";
import { Deliveries } from "./Deliveries";
import { useWebhookChange, type Webhook } from "./webhook";

const alerts = ["session.failed", "session.stalled"];
const needsScopes = "Changing webhooks takes an API key with both the read and the write scope. Sign in with one.";

export default function WebhooksPage() {
  const { tenant, canWrite, several } = useScope();
  const { id } = useRoute().params;
  const query = useLiveRead<{ webhooks: Webhook[] }>({ path: "webhooks", params: { tenant } }, () => false);
  const chosen = query.data?.webhooks.find((webhook) => webhook.id === id);
  return (
    <div className="page">
      <h1>Webhooks</h1>
      {canWrite ? <NewWebhook /> : <p className="card muted">{needsScopes}</p>}
      <Answer to={query}>
        {({ webhooks }) => (
          <div className="card">
            {webhooks.length === 0 ? (
              <p className="nothing">There are no webhooks yet.</p>
            ) : (
              <Table
                label="Webhooks"
                columns={["Target", several && "Tenant", "Events", "Created", "State", "Log", canWrite && "Action"]}
              >
                {webhooks.map((webhook) => (
                  <WebhookRow key={webhook.id} webhook={webhook} />
                ))}
              </Table>
            )}
          </div>
        )}
      </Answer>
      {chosen && <Deliveries webhook={chosen} />}
    </div>
  );
}

function NewWebhook() {
  const create = useWebhookChange("POST");
  const types = (
    <fieldset className="choices">
      <legend>Send on</legend>
      {[...alerts, "*", ...eventTypes].map((type) => (
        <label key={type}>
          <input type="checkbox" name="type" value={type} defaultChecked={alerts.includes(type)} />
          {type === "*" ? "Every event" : <code>{type}</code>}
        </label>
      ))}
    </fieldset>
  );
  return (
    <CreateForm
      noun="webhook"
      creation={create}
      onSend={({ text, all }) => create.mutate({ target_url: text("url"), event_types: all("type") })}
      below={types}
      secret={["signing secret", create.data?.signing_secret]}
    >
      <label className="field grow">
        Target URL
        <input name="url" type="url" required placeholder="https://example.com/hook" />
      </label>
    </CreateForm>
  );
}

function WebhookRow({ webhook: { id, tenant_id, target_url, event_types, enabled, created_at } }: { webhook: Webhook }) {
  const { canWrite, several } = useScope();
  const update = useWebhookChange("PATCH", id);
  const remove = useWebhookChange("DELETE", id);
  const types = event_types.join(", ");
  return (
    <tr>
      <td className="mono" title={target_url}>
        {target_url}
      </td>
      {several && <td>{tenant_id}</td>}
      <td title={types}>{types}</td>
      <td className="muted">
        <Age time={created_at} />
      </td>
      <td>
        <span className="badge" data-tone={enabled ? "success" : "neutral"}>
          {enabled ? "enabled" : "disabled"}
        </span>
      </td>
      <td>
        <a href={linkWith({ id })}>Deliveries</a>
      </td>
      {canWrite && (
        <td className="actions">
          <button
            type="button"
            className="button"
            disabled={update.isPending}
            onClick={() => update.mutate({ enabled: !enabled })}
          >
            {enabled ? "Disable" : "Enable"}
          </button>{" "}
          <ConfirmButton verb="Delete" disabled={remove.isPending} onConfirm={() => remove.mutate(undefined)} />
          <Problem error={update.error ?? remove.error} />
        </td>
      )}
    </tr>
  );
}
