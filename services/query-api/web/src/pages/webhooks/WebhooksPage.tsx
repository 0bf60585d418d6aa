import { useMayEdit } from "../../api/identity";
import { useLiveRead } from "../../api/queries";
import { changeWebhooks, sessionNotices, type Webhook } from "../../api/webhooks";
import { eventTypes } from "../../model/types";
import { linkWith, useRoute } from "../../state/router";
import { useScope } from "../../state/scope";
import { CreateForm, type Entries, TenantField, useLikelyTenant } from "../../ui/forms";
import { showSecret } from "../../ui/Secrets";
import { Answer } from "../../ui/states";
import { EditorsOnly } from "../../ui/WayIn";
import { WebhookTable } from "../../ui/WebhookTable";
import { Deliveries } from "./Deliveries";

const log = { title: "Log", cell: ({ id }: Webhook) => <a href={linkWith({ id })}>Deliveries</a> };

export default function WebhooksPage() {
  const { tenant, several } = useScope();
  const { id } = useRoute().params;
  const likelyTenant = useLikelyTenant();
  const mayCreate = useMayEdit(likelyTenant);
  const query = useLiveRead<{ webhooks: Webhook[] }>({ path: "webhooks", params: { tenant } }, () => false);
  const chosen = query.data?.webhooks.find((webhook) => webhook.id === id);
  return (
    <div className="page">
      <h1>Webhooks</h1>
      {mayCreate ? (
        <NewWebhook tenant={likelyTenant} />
      ) : (
        <EditorsOnly job="create a webhook or redeliver" tenant={likelyTenant} />
      )}
      <Answer to={query}>
        {({ webhooks }) => (
          <div className="card">
            <WebhookTable webhooks={webhooks} withTenant={several} column={log} />
          </div>
        )}
      </Answer>
      {chosen && <Deliveries key={chosen.id} webhook={chosen} />}
    </div>
  );
}

function NewWebhook({ tenant }: { tenant: string }) {
  const { shared, tenants } = useScope();
  const create = async ({ text, all }: Entries) => {
    const body = { target_url: text("target_url"), event_types: all("event_types") };
    const reply = await changeWebhooks(shared ? text("tenant") : tenant, "POST", [], body);
    showSecret({ noun: "signing secret", of: body.target_url, value: (await reply.json()).signing_secret });
  };
  const types = (
    <fieldset className="choices">
      <legend>Send on</legend>
      {[...sessionNotices, "*", ...eventTypes].map((type) => (
        <label key={type}>
          <input type="checkbox" name="event_types" value={type} defaultChecked={sessionNotices.includes(type)} />
          {type === "*" ? "Every event" : <code>{type}</code>}
        </label>
      ))}
      <p className="form-note">
        “Every event” is all that agents send. It leaves out <code>session.failed</code> and <code>session.stalled</code>, which
        the server works out: tick those too to hear of them.
      </p>
    </fieldset>
  );
  return (
    <CreateForm noun="webhook" create={create} below={types}>
      <label className="field grow">
        Target URL
        <input name="target_url" type="url" required placeholder="https://example.com/hook" />
      </label>
      {shared && <TenantField known={tenants} defaultValue={tenant} />}
    </CreateForm>
  );
}
