import { builtInProject, knownTenants, type Project, type ProjectSettings, useProjectSettings } from "../../api/admin";
import { formatCount, plural } from "../../model/format";
import { linkTo, rulesLink, useRoute } from "../../state/router";
import { AdminPage } from "../../ui/AdminPage";
import { figures, Table } from "../../ui/Table";
import { EditProject, NewProject } from "./ProjectForms";
import { Redaction } from "./Redaction";
import { countRules } from "./rules";

const limit = (count: number | null) => (count === null ? "no limit" : formatCount(count));

function describeRetention({ retentionDays, tenantRetentionDays = {} }: Project): string {
  if (retentionDays) return plural(retentionDays, "day");
  const ofTenants = Object.entries(tenantRetentionDays).map(([tenant, days]) => `${plural(days, "day")} in ${tenant}`);
  return ofTenants.length > 0 ? `${ofTenants.join(", ")}, else ever` : "ever";
}

const countLiveKeys = ({ id }: Project, { keys }: ProjectSettings) =>
  keys.filter((key) => key.active && key.projectId === id).length;

export default function ProjectsPage() {
  const { id, owner, edit } = useRoute().params;
  return (
    <AdminPage query={useProjectSettings()} noun="projects" title="Projects">
      {(settings) => {
        const chosen = settings.projects.find((project) => project.id === id);
        const edited = settings.projects.find((project) => project.id === edit && edit !== builtInProject);
        return (
          <>
            <NewProject tenants={knownTenants(settings)} />
            <div className="card">
              <Table
                label="Projects"
                columns={[
                  "Name",
                  "Id",
                  "Tenant",
                  "Keys",
                  "Redaction",
                  ...figures("Events", "Quota", "Events a second", "Kept for"),
                  "Action",
                ]}
              >
                {settings.projects.map((project) => (
                  <ProjectRow key={project.id} project={project} settings={settings} />
                ))}
              </Table>
            </div>
            {edited && <EditProject key={edited.id} project={edited} liveKeys={countLiveKeys(edited, settings)} />}
            {chosen && <Redaction key={`${id}\0${owner}`} project={chosen} owner={owner} settings={settings} />}
          </>
        );
      }}
    </AdminPage>
  );
}

function ProjectRow({ project, settings }: { project: Project; settings: ProjectSettings }) {
  const builtIn = project.id === builtInProject;
  const keys = countLiveKeys(project, settings);
  const ruleSets = settings.ruleSets.filter((set) => set.projectId === project.id);
  return (
    <tr>
      <td>{project.name || "–"}</td>
      <td className="mono">{project.id}</td>
      <td>{builtIn ? <span className="muted">Shared by all</span> : project.tenantId}</td>
      <td>
        <a href={linkTo("keys", { project: project.id })}>{keys > 0 ? plural(keys, "key") : "Create a key"}</a>
      </td>
      <td>
        <ul className="stack">
          {ruleSets.map(({ tenantId, rules }) => (
            <li key={tenantId} className="cut">
              <a href={rulesLink(project.id, tenantId)}>
                {plural(countRules(rules), "rule")}
                {builtIn && ` for ${tenantId}`}
              </a>
            </li>
          ))}
          {(builtIn || ruleSets.length === 0) && (
            <li>
              <a href={builtIn ? rulesLink(project.id) : rulesLink(project.id, project.tenantId)}>
                Add rules{builtIn && " for a tenant"}
              </a>
            </li>
          )}
        </ul>
      </td>
      <td className="number">{formatCount(project.usage)}</td>
      <td className="number">{limit(project.eventQuota)}</td>
      <td className="number">{limit(project.eventsPerSecond)}</td>
      <td className="number">{describeRetention(project)}</td>
      <td>
        {builtIn ? (
          <span className="muted">Built in</span>
        ) : (
          <a href={linkTo("projects", { edit: project.id })}>Edit or delete</a>
        )}
      </td>
    </tr>
  );
}
