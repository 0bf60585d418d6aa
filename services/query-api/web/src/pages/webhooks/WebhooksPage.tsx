import { useState } from "react";
import { useMayEdit } from "../../api/identity";
import { useLiveRead } from "../../api/queries";
import { alertNotices, changeWebhooks, sessionNotices, type Webhook } from "../../api/webhooks";
import type { Filters } from "../../model/filters";
import { eventTypes } from "../../model/types";
import { linkWith, useRoute } from "../../state/router";
import { useScope } from "../../state/scope";
import { FilterFields } from "../../ui/FilterFields";
import { CreateForm, type Entries, TenantField, useLikelyTenant } from "../../ui/forms";
import { showSecret } from "../../ui/Secrets";
import { Answer } from "../../ui/states";
import { EditorsOnly } from "../../ui/WayIn";
import { WebhookTable } from "../../ui/WebhookTable";
import { Deliveries } from "./Deliveries";

const notices = [...alertNotices, ...sessionNotices];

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
  const [filters, setFilters] = useState<Filters>({});
  const create = async ({ text, all }: Entries) => {
    const body = {
      target_url: text("target_url"),
      event_types: all("event_types"),
      format: text("format") || undefined,
      filters,
    };
    const reply = await changeWebhooks(shared ? text("tenant") : tenant, "POST", [], body);
    const { format, signing_secret } = await reply.json();
    // Slack checks no signature.
    if (format === "json") showSecret({ noun: "signing secret", of: body.target_url, value: signing_secret });
  };
  const types = (
    <fieldset className="choices">
      <legend>Send on</legend>
      {[...notices, "*", ...eventTypes].map((type) => (
        <label key={type}>
          <input type="checkbox" name="event_types" value={type} defaultChecked={notices.includes(type)} />
          {type === "*" ? "Every event" : <code>{type}</code>}
        </label>
      ))}
      <p className="form-note">
        “Every event” is all that agents send. It leaves out alerts, <code>session.failed</code> and <code>session.stalled</code>,
        which the server works out: tick those too to hear of them.
      </p>
    </fieldset>
  );
  return (
    <CreateForm
      noun="webhook"
      create={create}
      below={
        <>
          {types}
          <FilterFields filters={filters} onChange={setFilters} />
        </>
      }
    >
      <label className="field grow">
        Target URL
        <input name="target_url" type="url" required placeholder="https://example.com/hook" />
      </label>
      <label className="field">
        Send as
        <select name="format">
          <option value="">What suits the URL</option>
          <option value="json">Signed JSON</option>
          <option value="slack">A Slack message</option>
        </select>
      </label>
      {shared && <TenantField known={tenants} defaultValue={tenant} />}
    </CreateForm>
  );
}
