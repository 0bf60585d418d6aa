import { adminToken } from "../../api/credentials";
import { useLiveRead } from "../../api/queries";
import { changeWebhooks, type Manager, type Webhook } from "../../api/webhooks";
import { useCell } from "../../model/cell";
import { eventTypes } from "../../model/types";
import { linkTo, linkWith, useRoute } from "../../state/router";
import { useScope } from "../../state/scope";
import { CreateForm, type Entries } from "../../ui/forms";
import { showSecret } from "../../ui/Secrets";
import { Answer } from "../../ui/states";
import { WebhookTable } from "../../ui/WebhookTable";
import { Deliveries } from "./Deliveries";

const alerts = ["session.failed", "session.stalled"];
const log = { title: "Log", cell: ({ id }: Webhook) => <a href={linkWith({ id })}>Deliveries</a> };

export default function WebhooksPage() {
  const { tenant, canWrite, several } = useScope();
  const { id } = useRoute().params;
  const admin: Manager | undefined = useCell(adminToken) ? "admin" : undefined;
  const query = useLiveRead<{ webhooks: Webhook[] }>({ path: "webhooks", params: { tenant } }, () => false);
  const chosen = query.data?.webhooks.find((webhook) => webhook.id === id);
  return (
    <div className="page">
      <h1>Webhooks</h1>
      {canWrite ? (
        <NewWebhook />
      ) : (
        <div className="card muted">
          <p>
            To create a webhook or redeliver, sign in with an API key that has both the read and the write scope. The admin token
            can <a href={linkTo("keys")}>disable and delete any</a>.
          </p>
        </div>
      )}
      <Answer to={query}>
        {({ webhooks }) => (
          <div className="card">
            <WebhookTable webhooks={webhooks} withTenant={several} manager={canWrite ? "key" : admin} column={log} />
          </div>
        )}
      </Answer>
      {chosen && <Deliveries key={chosen.id} webhook={chosen} />}
    </div>
  );
}

async function create({ text, all }: Entries) {
  const reply = await changeWebhooks("key", "POST", [], { target_url: text("url"), event_types: all("type") });
  showSecret({ noun: "signing secret", of: text("url"), value: (await reply.json()).signing_secret });
}

function NewWebhook() {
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
    <CreateForm noun="webhook" create={create} below={types}>
      <label className="field grow">
        Target URL
        <input name="url" type="url" required placeholder="https://example.com/hook" />
      </label>
    </CreateForm>
  );
}
