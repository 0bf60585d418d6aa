import { useRef, useState } from "react";
import { adminRequest, type Project } from "../../api/admin";
import { useChange } from "../../api/queries";
import { plural } from "../../model/format";
import { go, linkTo } from "../../state/router";
import { ActionButton, ConfirmButton, reveal } from "../../ui/controls";
import { CreateForm, type Entries, Form, FormProblem, TenantField, useLikelyTenant } from "../../ui/forms";
import { Problem } from "../../ui/states";

type Values = Pick<Project, "name" | "eventQuota" | "eventsPerSecond" | "retentionDays">;

function valuesOf({ text }: Entries): Values {
  const count = (name: string) => (text(name) ? Number(text(name)) : null);
  return {
    name: text("name"),
    eventQuota: count("eventQuota"),
    eventsPerSecond: count("eventsPerSecond"),
    retentionDays: count("retentionDays"),
  };
}

function LimitFields({ project }: { project?: Project }) {
  return (
    <>
      <label className="field">
        Most events
        <input name="eventQuota" type="number" min={0} placeholder="No limit" defaultValue={project?.eventQuota ?? ""} />
      </label>
      <label className="field">
        Events a second
        <input
          name="eventsPerSecond"
          type="number"
          min={1}
          placeholder="No limit"
          defaultValue={project?.eventsPerSecond ?? ""}
        />
      </label>
      <label className="field">
        Days to keep them
        <input name="retentionDays" type="number" min={1} placeholder="For ever" defaultValue={project?.retentionDays || ""} />
      </label>
    </>
  );
}

function create(entries: Entries) {
  const body = JSON.stringify({ ...valuesOf(entries), tenantId: entries.text("tenant") });
  return adminRequest({ path: "projects" }, { method: "POST", body });
}

export function NewProject({ tenants }: { tenants: string[] }) {
  return (
    <CreateForm noun="project" create={create}>
      <label className="field">
        Name
        <input name="name" required />
      </label>
      <TenantField known={tenants} defaultValue={useLikelyTenant()} />
      <LimitFields />
    </CreateForm>
  );
}

export function EditProject({ project, liveKeys }: { project: Project; liveKeys: number }) {
  const form = useRef<HTMLFormElement>(null);
  const [opened] = useState(project);
  const address = { path: `projects/${encodeURIComponent(project.id)}` };
  const close = () => go(linkTo("projects"));
  const save = useChange(async (entries: Entries) => {
    // Only what was changed here is sent, so that it undoes nobody else's change.
    const changed = Object.entries(valuesOf(entries)).filter(([name, value]) => value !== opened[name as keyof Values]);
    await adminRequest(address, { method: "PATCH", body: JSON.stringify(Object.fromEntries(changed)) });
    close();
  });
  const remove = useChange(async () => {
    await adminRequest(address, { method: "DELETE" });
    close();
  });
  return (
    <section className="card" aria-label="Edit the project" ref={reveal}>
      <h2 className="cut">Edit {project.name || project.id}</h2>
      <Form className="inline-form" ref={form} onSend={save.start}>
        <label className="field">
          Name
          <input name="name" defaultValue={opened.name} />
        </label>
        <LimitFields project={opened} />
        <ActionButton type="submit" kind="primary" disabled={save.isPending}>
          Save
        </ActionButton>
        <ActionButton onClick={close}>Cancel</ActionButton>
        <p className="form-note">
          Events older than the days to keep them are deleted at the next pruning, those stored already too.
        </p>
      </Form>
      <FormProblem form={form} error={save.error} />
      <div>
        {liveKeys > 0 ? (
          <p className="form-note">
            To delete the project, first <a href={linkTo("keys")}>revoke its {plural(liveKeys, "key")}</a>.
          </p>
        ) : (
          <ConfirmButton verb="Delete the project" disabled={remove.isPending} onConfirm={() => remove.start()}>
            <p className="consequence">
              Its redaction rules go with it. Its events stay
              {project.retentionDays ? ` until they are ${plural(project.retentionDays, "day")} old.` : " until they are erased."}
            </p>
          </ConfirmButton>
        )}
        <Problem error={remove.error} />
      </div>
    </section>
  );
}
