import { useEffect, useState } from "react";
import { adminRequest, knownTenants, useAdminRead, useProjectSettings } from "../../api/admin";
import { rereadIdentity, useSignedIn, useWaysIn } from "../../api/identity";
import { useChange } from "../../api/queries";
import { type Role, roles } from "../../model/access";
import { AdminPage } from "../../ui/AdminPage";
import { Age } from "../../ui/badges";
import { ActionButton, ConfirmButton } from "../../ui/controls";
import { CreateForm, type Entries, TenantField, useLikelyTenant } from "../../ui/forms";
import { Problem } from "../../ui/states";
import { Table } from "../../ui/Table";

interface Member {
  id: string;
  tenantId: string;
  email: string;
  role: Role;
  addedAt: string;
}

interface Group {
  group: string;
  tenantId: string | null;
  role: Role;
}

export default function MembersPage() {
  const ways = useWaysIn();
  return (
    <AdminPage query={useAdminRead<{ members: Member[]; groups: Group[] }>("members")} noun="members" title="Members">
      {({ members, groups }) => (
        <>
          {!ways?.sign_in_url && (
            <p className="card muted">
              <span>
                Members cannot sign in yet. Start the server with <code>OIDC_ISSUER</code> set to your OpenID Connect provider.
              </span>
            </p>
          )}
          <NewMember />
          <div className="card">
            {members.length === 0 ? (
              <p className="nothing">There are no members yet.</p>
            ) : (
              <Table label="Members" columns={["E-mail address", "Tenant", "Role", "Added", "Action"]}>
                {members.map((member) => (
                  <MemberRow key={member.id} member={member} />
                ))}
              </Table>
            )}
          </div>
          {groups.length > 0 && <Groups groups={groups} />}
        </>
      )}
    </AdminPage>
  );
}

async function setMember(member: { tenantId: string; email: string; role: string }) {
  await adminRequest({ path: "members" }, { method: "POST", body: JSON.stringify(member) });
  await rereadIdentity();
}

const roleOptions = roles.map((role) => <option key={role}>{role}</option>);

function NewMember() {
  const settings = useProjectSettings().data;
  const create = ({ text }: Entries) => setMember({ tenantId: text("tenant"), email: text("email"), role: text("role") });
  const meaning = (
    <p className="form-note">
      A viewer reads. An editor also scores runs, and manages failures, alerts and webhooks. An admin also manages keys, projects,
      members and erasure.
    </p>
  );
  return (
    <CreateForm noun="member" verb="Add" create={create} below={meaning}>
      <label className="field">
        E-mail address
        <input name="email" inputMode="email" required autoComplete="off" size={32} placeholder="ada@example.com" />
      </label>
      <TenantField known={settings ? knownTenants(settings) : []} defaultValue={useLikelyTenant()} />
      <label className="field">
        Role
        <select name="role">{roleOptions}</select>
      </label>
    </CreateForm>
  );
}

function MemberRow({ member: { id, tenantId, email, role, addedAt } }: { member: Member }) {
  const [chosen, setChosen] = useState<string>(role);
  useEffect(() => setChosen(role), [role]);
  const change = useChange(() => setMember({ tenantId, email, role: chosen }));
  const remove = useChange(async () => {
    await adminRequest({ path: `members/${id}` }, { method: "DELETE" });
    await rereadIdentity();
  });
  const isYou = useSignedIn()?.person?.name === email;
  return (
    <tr>
      <td title={email}>
        {email} {isYou && <span className="tag">you</span>}
      </td>
      <td>{tenantId}</td>
      <td className="actions">
        <select aria-label={`Role of ${email} in ${tenantId}`} value={chosen} onChange={(e) => setChosen(e.target.value)}>
          {roleOptions}
        </select>{" "}
        {chosen !== role && (
          <ActionButton kind="primary" disabled={change.isPending} onClick={() => change.start()}>
            Save
          </ActionButton>
        )}
      </td>
      <td className="muted">
        <Age time={addedAt} />
      </td>
      <td className="actions">
        <ConfirmButton verb="Remove" disabled={remove.isPending} onConfirm={() => remove.start()}>
          <p className="consequence">Keys and webhooks that they made go on working.</p>
        </ConfirmButton>
        <Problem error={change.error ?? remove.error} />
      </td>
    </tr>
  );
}

function Groups({ groups }: { groups: Group[] }) {
  return (
    <div className="card">
      <h2>Groups of the provider</h2>
      <p className="muted">
        These are set by the server’s <code>OIDC_GROUP_ROLES</code>. Of two roles in a tenant, a person has the higher.
      </p>
      <Table label="Groups" columns={["Group", "Tenant", "Role"]}>
        {groups.map(({ group, tenantId, role }) => (
          <tr key={JSON.stringify([group, tenantId, role])}>
            <td title={group}>{group}</td>
            <td>{tenantId ?? <span className="muted">All tenants</span>}</td>
            <td>{role}</td>
          </tr>
        ))}
      </Table>
    </div>
  );
}
