import { type ComponentProps, useRef, useState } from "react";
import { type Alert, changeAlerts, type LimitName } from "../../api/alerts";
import { useMayEdit } from "../../api/identity";
import { useChange, useLiveRead } from "../../api/queries";
import type { Webhook } from "../../api/webhooks";
import { go, linkTo } from "../../state/router";
import { useScope } from "../../state/scope";
import { ActionButton } from "../../ui/controls";
import { FilterFields } from "../../ui/FilterFields";
import { Form, FormProblem } from "../../ui/forms";
import { conditionOf, type Draft, draftOf, firstDraft, limitUnit, partsOf, subjects } from "./draft";
import { LastWeek } from "./LastWeek";

/** The form of a rule, and what the rule in it would have done. Without an alert it makes one. */
export function RuleEditor({ tenant, alert }: { tenant: string; alert?: Alert }) {
  const [draft, setDraft] = useState(alert ? draftOf(alert) : firstDraft);
  const change = (fields: Partial<Draft>) => setDraft({ ...draft, ...fields });
  const form = useRef<HTMLFormElement>(null);
  const { several } = useScope();
  const mayEdit = useMayEdit(tenant);
  const condition = conditionOf(draft);
  const save = useChange(async () => {
    const rule = { ...condition, name: draft.name, webhook_ids: draft.webhooks, enabled: alert?.enabled };
    const reply = await changeAlerts(tenant, alert ? "PUT" : "POST", alert ? [alert.id] : [], rule);
    go(linkTo("alerts", { id: (await reply.json()).id }), "replace");
  });
  return (
    <>
      {mayEdit && (
        <section className="card" aria-label="Rule">
          <h2>Rule{several && ` for ${tenant}`}</h2>
          <Form className="inline-form" ref={form} onSend={() => save.start()}>
            <Condition draft={draft} change={change} />
            <FilterFields filters={draft.filters} onChange={(filters) => change({ filters })} />
            <Audience tenant={tenant} chosen={draft.webhooks} onChange={(webhooks) => change({ webhooks })} />
            <label className="field grow">
              Title
              <input name="name" placeholder="optional" value={draft.name} onChange={(e) => change({ name: e.target.value })} />
            </label>
            <ActionButton type="submit" kind="primary" disabled={save.isPending}>
              {alert ? "Save" : "Create alert"}
            </ActionButton>
          </Form>
          <FormProblem form={form} error={save.error} />
        </section>
      )}
      {condition && <LastWeek tenant={tenant} rule={condition} />}
    </>
  );
}

const limitTitles: Record<LimitName, string> = {
  above: "above",
  below: "below",
  above_usual: "above its usual level",
  below_usual: "below its usual level",
};

/** The fields that keep some of a source's steps or scores. */
const ownFields: Record<string, Record<string, string> | undefined> = {
  steps: { model: "Of the model", tool: "Of the tool" },
  scores: { name: "Score's name" },
};

function Condition({ draft, change }: { draft: Draft; change: (fields: Partial<Draft>) => void }) {
  const { of } = partsOf(draft);
  const unit = limitUnit(draft).name;
  const setOnly = (name: string, value: string) =>
    change({ only: Object.fromEntries(Object.entries({ ...draft.only, [name]: value }).filter(([, text]) => text)) });
  return (
    <>
      <label className="field">
        Watch
        <select value={draft.subject} onChange={(e) => change({ subject: e.target.value, only: {} })}>
          {[...new Set([...Object.keys(subjects), draft.subject])].map((subject) => (
            <option key={subject} value={subject}>
              {subjects[subject] ?? subject}
            </option>
          ))}
        </select>
      </label>
      {Object.entries(ownFields[of] ?? {}).map(([name, title]) => (
        <Input key={name} title={title} placeholder="any" value={draft.only[name] ?? ""} set={(value) => setOnly(name, value)} />
      ))}
      {of !== "failures" && (
        <>
          <Input title="Over the last" name="window" required value={draft.window} set={(window) => change({ window })} />
          <label className="field">
            Fire when it is
            <select value={draft.limitName} onChange={(e) => change({ limitName: e.target.value as LimitName })}>
              {Object.entries(limitTitles).map(([name, title]) => (
                <option key={name} value={name}>
                  {title}
                </option>
              ))}
            </select>
          </label>
          <Input
            title={unit ? `Limit (${unit})` : "Limit"}
            type="number"
            step="any"
            required
            value={draft.limit}
            set={(limit) => change({ limit })}
          />
          <Input title="For at least" name="for" placeholder="such as 5m" value={draft.hold} set={(hold) => change({ hold })} />
          <Input
            title={`Fewest ${of === "workflows" ? "runs" : of}`}
            name="min_count"
            type="number"
            min={0}
            placeholder="any"
            value={draft.minCount}
            set={(minCount) => change({ minCount })}
          />
        </>
      )}
    </>
  );
}

function Input({ title, set, ...input }: { title: string; set: (value: string) => void } & ComponentProps<"input">) {
  return (
    <label className="field narrow-field">
      {title}
      <input autoComplete="off" {...input} onChange={(e) => set(e.target.value)} />
    </label>
  );
}

function Audience({ tenant, chosen, onChange }: { tenant: string; chosen: string[]; onChange: (ids: string[]) => void }) {
  const webhooks = useLiveRead<{ webhooks: Webhook[] }>({ path: "webhooks", params: { tenant } }, () => false).data?.webhooks;
  if (!webhooks) return null;
  const isCalled = ({ id, event_types }: Webhook) =>
    chosen.length > 0 ? chosen.includes(id) : event_types.includes("alert.fired");
  const toggle = (toggled: string) =>
    onChange(webhooks.map(({ id }) => id).filter((id) => chosen.includes(id) !== (id === toggled)));
  return (
    <fieldset className="choices">
      <legend>Send only to</legend>
      {webhooks.map(({ id, target_url }) => (
        <label key={id}>
          <input type="checkbox" checked={chosen.includes(id)} onChange={() => toggle(id)} />
          <span className="cut">{target_url.replace(/^https?:\/\//, "").slice(0, 48)}</span>
        </label>
      ))}
      <p className="form-note">
        With none ticked, it goes to each <a href={linkTo("webhooks", { tenant })}>webhook</a> that asks for alerts.{" "}
        {!webhooks.some((webhook) => webhook.enabled && isCalled(webhook)) && <strong>As it is, nobody would be told.</strong>}
      </p>
    </fieldset>
  );
}
