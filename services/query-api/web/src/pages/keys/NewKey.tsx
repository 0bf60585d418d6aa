import { useState } from "react";
import { adminRequest, builtInProject, findRuleSet, knownTenants, type ProjectSettings } from "../../api/admin";
import { rulesLink, useRoute } from "../../state/router";
import { CreateForm, type Entries, TenantField, useLikelyTenant } from "../../ui/forms";
import { showSecret } from "../../ui/Secrets";

async function create({ text }: Entries) {
  const body = {
    tenantId: text("tenant"),
    projectId: text("projectId"),
    label: text("label"),
    scopes: text("scopes").split(" "),
  };
  const reply = await adminRequest({ path: "keys" }, { method: "POST", body: JSON.stringify(body) });
  showSecret({ noun: "key", of: `${body.label} (${body.tenantId})`, value: (await reply.json()).key });
}

export function NewKey({ settings }: { settings: ProjectSettings }) {
  const { projects, ruleSets } = settings;
  const { project: linkedId, owner } = useRoute().params;
  const linked = projects.find(({ id }) => id === linkedId && id !== builtInProject);
  const likelyTenant = useLikelyTenant();
  const [typed, setTyped] = useState(linked?.tenantId ?? owner ?? likelyTenant);
  const [chosen, setChosen] = useState(linkedId);
  const tenant = typed.trim();
  const own = projects.filter(({ id, tenantId }) => tenantId === tenant && id !== builtInProject);
  const offered = [...own, ...projects.filter(({ id }) => id === builtInProject)];
  // A tenant's own project comes before the built-in one, which has no limits. Among several, there is no guessing.
  const project = offered.find(({ id }) => id === chosen) ?? (own.length > 1 ? undefined : offered[0]);

  const redacts = project && findRuleSet(ruleSets, project.id, tenant);
  const redaction = project && tenant && (
    <p className="form-note">
      {redacts ? "Its events are redacted by " : "Nothing in its events is redacted until you "}
      <a href={rulesLink(project.id, tenant)}>{redacts ? "these rules" : "set rules"}</a>.
    </p>
  );
  return (
    <CreateForm noun="key" create={create} below={redaction}>
      <label className="field">
        Label
        <input name="label" required placeholder="What uses it" />
      </label>
      <TenantField
        known={knownTenants(settings)}
        value={typed}
        onChange={(e) => {
          setTyped(e.target.value);
          setChosen(undefined);
        }}
      />
      <label className="field">
        Project
        <select name="projectId" required value={project?.id ?? ""} onChange={(e) => setChosen(e.target.value)}>
          {!project && <option value="">Choose one</option>}
          {offered.map(({ id, name }) => (
            <option key={id} value={id}>
              {name || id}
            </option>
          ))}
        </select>
      </label>
      <label className="field">
        Scopes
        <select name="scopes">
          <option value="read write">Read and write</option>
          <option value="write">Write only</option>
          <option value="read">Read only</option>
        </select>
      </label>
    </CreateForm>
  );
}
