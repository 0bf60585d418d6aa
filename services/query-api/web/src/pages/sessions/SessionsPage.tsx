import { roles, type Session } from "../../model/types";
import { useRoute } from "../../state/router";
import { RoleBadge } from "../../ui/badges";
import { SelectFilter } from "../../ui/controls";
import { type ListKind, SummaryList } from "../../ui/SummaryList";
import { SessionView } from "./SessionView";

const sessions: ListKind<Session> = {
  path: "sessions",
  title: "Sessions",
  idTitle: "Session",
  idOf: (session) => session.session_id,
  keyOf: (session) => `${session.tenant_id}\0${session.session_id}`,
  column: { title: "Role", cell: (session) => <RoleBadge role={session.agent_role} /> },
};

export function SessionsPage() {
  const { id, owner } = useRoute().params;
  return (
    <div className="split">
      <SummaryList kind={sessions} compact={Boolean(id)}>
        <SelectFilter name="role" label="Role" any="Any role" options={roles} />
      </SummaryList>
      {id && (
        <div className="pane">
          <SessionView key={`${owner}\0${id}`} id={id} owner={owner} />
        </div>
      )}
    </div>
  );
}
