import { type ApiKey, findRuleSet, type ProjectSettings, useAdminRead, useProjectSettings } from "../../api/admin";
import type { Webhook } from "../../api/webhooks";
import { rulesLink } from "../../state/router";
import { AdminPage } from "../../ui/AdminPage";
import { Age } from "../../ui/badges";
import { Answer } from "../../ui/states";
import { Table } from "../../ui/Table";
import { WebhookTable } from "../../ui/WebhookTable";
import { NewKey } from "./NewKey";
import { RevokeKey } from "./RevokeKey";

export default function KeysPage() {
  // Keys are read by themselves too, so that one can be revoked while the rest is slow to come.
  const query = useAdminRead<{ keys: ApiKey[] }>("keys");
  return (
    <AdminPage query={query} noun="keys" title="API keys">
      {({ keys }) => <Keys keys={keys} />}
    </AdminPage>
  );
}

function Keys({ keys }: { keys: ApiKey[] }) {
  const settings = useProjectSettings();
  const webhooks = useAdminRead<{ webhooks: Webhook[] }>("webhooks");
  const keyOf = ({ key_id }: Webhook) => {
    const key = keys.find(({ id }) => id === key_id);
    return key ? key.label || `${key.keyPrefix}…` : <span className="muted">none</span>;
  };
  return (
    <>
      <Answer to={settings}>{(data) => <NewKey settings={data} />}</Answer>
      <div className="card">
        {keys.length === 0 ? (
          <p className="nothing">There are no keys yet.</p>
        ) : (
          <Table label="Keys" columns={["Label", "Key", "Tenant", "Project", "Scopes", "Created", "State", "Action"]}>
            {keys.map((key) => (
              <KeyRow key={key.id} apiKey={key} settings={settings.data} webhooks={webhooks.data?.webhooks ?? []} />
            ))}
          </Table>
        )}
      </div>
      <div className="card">
        <h2>Webhooks of these tenants</h2>
        <Answer to={webhooks}>
          {(data) => <WebhookTable webhooks={data.webhooks} withTenant column={{ title: "Key", cell: keyOf }} />}
        </Answer>
      </div>
    </>
  );
}

function KeyRow({ apiKey: key, settings, webhooks }: { apiKey: ApiKey; settings?: ProjectSettings; webhooks: Webhook[] }) {
  const project = settings?.projects.find(({ id }) => id === key.projectId);
  return (
    <tr>
      <td>{key.label || "–"}</td>
      <td className="mono">{key.keyPrefix}…</td>
      <td>{key.tenantId}</td>
      <td title={key.projectId}>
        {project?.name || key.projectId}{" "}
        {settings && findRuleSet(settings.ruleSets, key.projectId, key.tenantId) && (
          <a className="tag" href={rulesLink(key.projectId, key.tenantId)}>
            redacts
          </a>
        )}
      </td>
      <td>
        {key.scopes.join(", ")} {key.signingEnabled && <span className="tag">signed</span>}
      </td>
      <td className="muted">
        <Age time={key.createdAt} />
      </td>
      <td>
        <span className="badge" data-tone={key.active ? "success" : "neutral"}>
          {key.active ? "active" : "revoked"}
        </span>
      </td>
      <td className="actions">
        <RevokeKey apiKey={key} webhooks={webhooks} />
      </td>
    </tr>
  );
}
