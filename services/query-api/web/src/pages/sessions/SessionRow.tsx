import { agentName, formatCount, plural } from "../../model/format";
import type { Session } from "../../model/types";
import { useScope } from "../../state/scope";
import { Age, durationOf, FailureCount, RoleBadge, StatusBadge } from "../../ui/badges";
import { Id } from "../../ui/Id";

export function SessionHead() {
  return (
    <div className="summary-row table-head" aria-hidden>
      <span>Status</span>
      <span>Agent</span>
      <span>Session</span>
      <span>Role</span>
      <span className="number">Events</span>
      <span className="number">Errors</span>
      <span className="number">Duration</span>
      <span className="number">Last event</span>
    </div>
  );
}

export function SessionCells({ row, removed }: { row: Session; removed?: boolean }) {
  const { several } = useScope();
  return (
    <>
      <span data-cell="status">{removed ? <span className="tag">removed</span> : <StatusBadge status={row.status} />}</span>
      <span data-cell="agent" className="cut" title={row.source}>
        <strong>{agentName(row.source)}</strong> {several && <span className="muted">{row.tenant_id}</span>}
      </span>
      <span data-cell="id">
        <Id>{row.session_id}</Id>
      </span>
      <span>
        <RoleBadge role={row.agent_role} />
      </span>
      <span className="number" title={plural(row.event_count, "event")}>
        {formatCount(row.event_count)}
      </span>
      <span className="number" title={plural(row.error_count, "error")}>
        <FailureCount count={row.error_count} />
      </span>
      <span className="number">{durationOf(row)}</span>
      <span data-cell="age" className="number muted">
        <Age time={row.updated_at} />
      </span>
    </>
  );
}
