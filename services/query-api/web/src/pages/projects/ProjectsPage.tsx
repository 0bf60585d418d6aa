import { useAdminChange } from "../../api/admin";
import { linkWith, useRoute } from "../../app/router";
import { formatCount, plural } from "../../model/format";
import { AdminPage } from "../../ui/AdminPage";
import { CreateForm, type Entries, TenantField } from "../../ui/forms";
import { figures, Table } from "../../ui/Table";
import { Redaction } from "./Redaction";

interface Project {
  id: string;
  name: string;
  tenantId: string;
  tier: string | null;
  eventQuota: number | null;
  retentionDays: number | null;
  eventsPerSecond: number | null;
  usage: number;
}

const limit = (count: number | null) => (count === null ? "no limit" : formatCount(count));

export default function ProjectsPage() {
  const { id } = useRoute().params;
  return (
    <AdminPage<{ projects: Project[] }> path="projects" title="Projects">
      {({ projects }) => {
        const chosen = projects.find((project) => project.id === id);
        return (
          <>
            <NewProject />
            <div className="card">
              <Table
                label="Projects"
                columns={["Name", "Id", "Tenant", "Redaction", ...figures("Events", "Quota", "Events a second", "Kept for")]}
              >
                {projects.map((project) => (
                  <tr key={project.id}>
                    <td>{project.name || "–"}</td>
                    <td className="mono">{project.id}</td>
                    <td>{project.id === "default" ? "Any" : project.tenantId}</td>
                    <td>
                      <a href={linkWith({ id: project.id })}>Rules</a>
                    </td>
                    <td className="number">{formatCount(project.usage)}</td>
                    <td className="number">{limit(project.eventQuota)}</td>
                    <td className="number">{limit(project.eventsPerSecond)}</td>
                    <td className="number">{project.retentionDays ? plural(project.retentionDays, "day") : "ever"}</td>
                  </tr>
                ))}
              </Table>
            </div>
            {chosen && <Redaction id={chosen.id} name={chosen.name || chosen.id} />}
          </>
        );
      }}
    </AdminPage>
  );
}

function NewProject() {
  const create = useAdminChange("POST");
  const send = ({ text }: Entries) => {
    const count = (name: string) => (text(name) ? Number(text(name)) : undefined);
    const body = { name: text("name"), tenantId: text("tenant"), eventQuota: count("quota"), retentionDays: count("days") };
    create.mutate({ path: "projects", body });
  };
  return (
    <CreateForm noun="project" creation={create} onSend={send}>
      <label className="field">
        Name
        <input name="name" required />
      </label>
      <TenantField />
      <label className="field">
        Most events
        <input name="quota" type="number" min={0} placeholder="No limit" />
      </label>
      <label className="field">
        Days to keep them
        <input name="days" type="number" min={1} placeholder="For ever" />
      </label>
    </CreateForm>
  );
}
