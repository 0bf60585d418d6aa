import { useMemo } from "react";
import { formatCount, formatDuration } from "../../model/format";
import { listRows, type Row } from "../../model/rows";
import { isSession, type Run } from "../../model/run";
import { sessionLink } from "../../state/router";
import { Age, StatusBadge } from "../../ui/badges";
import { Cost, TokenCount } from "../../ui/usage";
import { VirtualList } from "../../ui/VirtualList";
import { AgentLabel, useCollapsed } from "./AgentLabel";

const keyOf = (row: Row) => row.key;

export function AgentTree({ run, around: { tenant } }: { run: Run; around: { tenant: string } }) {
  const { collapsed, toggle } = useCollapsed();
  const rows = useMemo(() => listRows(run, collapsed), [run, collapsed]);
  return (
    <>
      <div className="tree-row table-head" aria-hidden>
        <span>Agent</span>
        <span>Session</span>
        <span>Status</span>
        <span className="number">Events</span>
        <span className="number">Tokens</span>
        <span className="number">Cost</span>
        <span className="number">Duration</span>
        <span className="number">Last event</span>
      </div>
      <VirtualList label="Agents" rows={rows} keyOf={keyOf} rowHeight={40}>
        {(row) => {
          const { agent } = row;
          return (
            <div className="tree-row">
              <AgentLabel row={row} tenant={tenant} open={!collapsed.has(agent.id)} onToggle={toggle} />
              <a
                className="cut mono muted"
                href={sessionLink(tenant, agent.session_id, { event: isSession(agent) ? "" : agent.id })}
              >
                {agent.session_id}
              </a>
              <span>
                <StatusBadge status={agent.status} />
              </span>
              <span className="number">{formatCount(agent.event_count)}</span>
              <span className="number">
                <TokenCount usage={agent.usage} />
              </span>
              <span className="number">
                <Cost usage={agent.usage} inColumn />
              </span>
              <span className="number">{formatDuration(agent.duration_ms)}</span>
              <span className="number muted">
                <Age time={new Date(agent.to).toISOString()} />
              </span>
            </div>
          );
        }}
      </VirtualList>
    </>
  );
}
