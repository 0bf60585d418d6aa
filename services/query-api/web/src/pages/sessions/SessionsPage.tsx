import { roles, type Session } from "../../model/types";
import { useRoute } from "../../state/router";
import { SelectFilter } from "../../ui/controls";
import { type ListKind, SummaryList } from "../../ui/SummaryList";
import { SessionCells, SessionHead } from "./SessionRow";
import { SessionView } from "./SessionView";

const sessions: ListKind<Session> = {
  path: "sessions",
  title: "Sessions",
  idOf: (session) => session.session_id,
  keyOf: (session) => `${session.tenant_id}\0${session.session_id}`,
  rowClass: "summary-row",
  rowHeights: { wide: 44, narrow: 56 },
  Head: SessionHead,
  Cells: SessionCells,
};

export function SessionsPage() {
  const { id, owner, role } = useRoute().params;
  return (
    <div className="split">
      <SummaryList kind={sessions} own={{ role }} compact={Boolean(id)}>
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
