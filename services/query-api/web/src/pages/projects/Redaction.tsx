import { useState } from "react";
import {
  type ApiKey,
  adminRequest,
  builtInProject,
  findRuleSet,
  knownTenants,
  type Project,
  type ProjectSettings,
  type Rules,
} from "../../api/admin";
import { isRefusal } from "../../api/client";
import { useChange } from "../../api/queries";
import { plural } from "../../model/format";
import { linkTo } from "../../state/router";
import { ActionButton, reveal } from "../../ui/controls";
import { Form, TenantField } from "../../ui/forms";
import { explain } from "../../ui/states";
import { RuleFields } from "./RuleFields";
import { combine, countRules, inFormWords, noRules, toDraft, toRules } from "./rules";

/** The ETag of having no rules. */
const none = '"none"';

interface Props {
  project: Project;
  /** In the built-in project, the tenant whose rules to begin with. */
  owner?: string;
  settings: ProjectSettings;
}

export function Redaction({ project, owner, settings }: Props) {
  const builtIn = project.id === builtInProject;
  const [typed, setTyped] = useState(builtIn ? (owner ?? "") : project.tenantId);
  // A name from a link is a tenant's own, spaces and all.
  const tenant = builtIn && typed !== owner ? typed.trim() : typed;
  const saved = findRuleSet(settings.ruleSets, project.id, tenant);
  const [draft, setDraft] = useState(() => toDraft(saved?.rules ?? noRules));
  // Saving replaces only the rules that the draft began from. Any other tenant must have none.
  const [origin, setOrigin] = useState({ tenant, etag: saved?.etag ?? none });
  const expected = origin.tenant === tenant ? origin.etag : none;

  const [sent, setSent] = useState(noRules);
  const save = useChange(async (rules: Rules) => {
    setSent(rules);
    const reply = await adminRequest(
      { path: `projects/${encodeURIComponent(project.id)}/redaction`, params: { tenant } },
      { method: "PUT", body: JSON.stringify(rules), headers: { "If-Match": expected } },
    );
    // A proxy that compresses replies puts W/ before their tags.
    setOrigin({ tenant, etag: reply.headers.get("ETag")?.replace(/^W\//, "") ?? "" });
    return { tenant, draft };
  });
  const restart = (rules: Rules) => {
    setDraft(toDraft(rules));
    setOrigin({ tenant, etag: saved?.etag ?? none });
    save.reset();
  };
  const outdated = !save.isPending && expected !== (saved?.etag ?? none);
  const refused = isRefusal(save.error, 412);
  const isEmpty = countRules(toRules(draft)) === 0;
  const isSaved = !outdated && save.data?.draft === draft && save.data.tenant === tenant;

  return (
    <section className="card" aria-label="Redaction rules" ref={reveal}>
      <h2 className="cut">Redaction rules of {project.name || project.id}</h2>
      <p className="muted">They apply to events from now on. What is stored already stays as it is.</p>
      <Form className="rules" onSend={() => save.start(toRules(draft))}>
        {builtIn && (
          <div className="inline-form">
            <TenantField
              label="Tenant of the rules"
              known={knownTenants(settings)}
              value={typed}
              onChange={(e) => setTyped(e.target.value)}
            />
          </div>
        )}
        {tenant && <Coverage project={project} tenant={tenant} keys={settings.keys} />}
        <RuleFields draft={draft} onChange={setDraft} />
        {outdated && (
          <div className="banner" data-tone="policy" role="alert">
            <span className="grow">
              {refused && "Not saved. "}
              {origin.tenant === tenant
                ? "Someone else has changed these rules since you opened them."
                : `The tenant ${tenant} has rules here already.`}
            </span>
            <ActionButton onClick={() => restart(combine(saved?.rules ?? noRules, toRules(draft)))}>
              Combine them with mine
            </ActionButton>
            <ActionButton onClick={() => restart(saved?.rules ?? noRules)}>Discard mine</ActionButton>
          </div>
        )}
        <div className="button-row">
          <ActionButton type="submit" kind="primary" disabled={save.isPending}>
            Save the rules
          </ActionButton>
          <span role="status">
            {isSaved && (isEmpty ? `There are no rules for ${tenant} here now.` : `Saved for ${tenant}.`)}
          </span>
        </div>
        {save.error && !(refused && outdated) && (
          <p className="problem" role="alert">
            {inFormWords(explain(save.error), sent)}
          </p>
        )}
      </Form>
    </section>
  );
}

/** Rules redact only what the project's own keys send. */
function Coverage({ project, tenant, keys }: { project: Project; tenant: string; keys: ApiKey[] }) {
  const senders = keys.filter((key) => key.active && key.tenantId === tenant && key.scopes.includes("write"));
  const inside = senders.filter((key) => key.projectId === project.id).length;
  const outside = senders.length - inside;
  return (
    <p className="banner" data-tone={inside > 0 ? "neutral" : "policy"}>
      <span>
        {inside > 0
          ? `They apply to ${plural(inside, "key")} of ${tenant}.`
          : `They redact nothing yet: ${tenant} has no key in this project that can send events.`}{" "}
        {outside > 0 && `They do not apply to its ${plural(outside, "key")} outside this project.`}{" "}
        {inside === 0 && <a href={linkTo("keys", { project: project.id, owner: tenant })}>Create a key in it</a>}
      </span>
    </p>
  );
}
