import { Plus, X } from "lucide-react";
import { useState } from "react";
import { useAdminChange, useAdminRead } from "../../api/admin";
import { queryString } from "../../api/client";
import { useRoute } from "../../app/router";
import { useScope } from "../../app/scope";
import { IconButton, TextFilter } from "../../ui/controls";
import { type Entries, Form } from "../../ui/forms";
import { Answer, Problem } from "../../ui/states";

interface Rules {
  fields?: string[];
  patterns?: { name: string; regex: string }[];
  presets?: string[];
}

const presets =
  "credentials aep aws basic bearer github gitlab google jwt model_keys private_key secret_fields slack stripe url".split(" ");

export function Redaction({ id, name }: { id: string; name: string }) {
  const { params } = useRoute();
  const { keyTenant } = useScope();
  // The built-in project serves every tenant, and has rules for each.
  const tenant = id === "default" ? params.owner?.trim() || keyTenant || params.tenant || "default" : undefined;
  const path = `projects/${encodeURIComponent(id)}/redaction${queryString({ tenant })}`;
  return (
    <section className="card" aria-label="Redaction rules">
      <div className="page-title">
        <h2 className="cut">
          Redaction rules of {name}
          {tenant && `, for the tenant ${tenant}`}
        </h2>
        {tenant && <TextFilter name="owner" label="Tenant of the rules" placeholder="Another tenant" />}
      </div>
      <p className="muted">They apply to events from now on. What is stored already stays as it is.</p>
      <Answer to={useAdminRead<Rules>(path)}>{(rules) => <RulesForm key={path} path={path} rules={rules} />}</Answer>
    </section>
  );
}

function RulesForm({ path, rules }: { path: string; rules: Rules }) {
  const save = useAdminChange("PUT");
  const [rows, setRows] = useState(() => (rules.patterns ?? []).map((pattern, key) => ({ ...pattern, key })));
  const changeRows = (next: typeof rows) => {
    setRows(next);
    save.reset();
  };
  const send = ({ text, all }: Entries) => {
    const fields = text("fields")
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
    const patterns = all("regex").map((regex, i) => ({ name: all("name")[i]?.trim(), regex }));
    save.mutate({ path, body: { presets: all("preset"), fields, patterns } });
  };
  return (
    <Form className="rules" onChange={save.reset} onSend={send}>
      <fieldset className="choices">
        <legend>Presets</legend>
        {[...new Set([...presets, ...(rules.presets ?? [])])].map((preset) => (
          <label key={preset}>
            <input type="checkbox" name="preset" value={preset} defaultChecked={rules.presets?.includes(preset)} />
            {preset === "credentials" ? "All credentials" : <code>{preset}</code>}
          </label>
        ))}
      </fieldset>
      <label className="field">
        Field paths, one a line
        <textarea name="fields" rows={3} defaultValue={rules.fields?.join("\n")} placeholder="headers.*" spellCheck={false} />
      </label>
      {rows.map((row) => (
        <div key={row.key} className="inline-form">
          <label className="field">
            Pattern name
            <input name="name" required defaultValue={row.name} />
          </label>
          <label className="field grow">
            Regular expression (RE2)
            <input name="regex" className="mono" required defaultValue={row.regex} />
          </label>
          <IconButton icon={X} label="Remove the pattern" onClick={() => changeRows(rows.filter((other) => other !== row))} />
        </div>
      ))}
      <div className="button-row">
        <button type="submit" className="button primary" disabled={save.isPending}>
          Save the rules
        </button>
        <button
          type="button"
          className="button"
          onClick={() => changeRows([...rows, { name: "", regex: "", key: (rows.at(-1)?.key ?? 0) + 1 }])}
        >
          <Plus /> Add a pattern
        </button>
        <span role="status">{save.isSuccess && "Saved."}</span>
      </div>
      <Problem error={save.error} />
    </Form>
  );
}
