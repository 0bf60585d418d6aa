import { useMemo } from "react";
import { type Agent, listRows, type Row } from "../../model/agents";
import { formatCount, formatDuration } from "../../model/format";
import { sessionLink } from "../../state/router";
import { Age, durationOf, StatusBadge } from "../../ui/badges";
import { Cost, TokenCount } from "../../ui/usage";
import { VirtualList } from "../../ui/VirtualList";
import { AgentLabel, useCollapsed } from "./AgentLabel";

const keyOf = (row: Row) => row.key;

export function AgentTree({ agents }: { agents: Map<string, Agent> }) {
  const { collapsed, toggle } = useCollapsed();
  const rows = useMemo(() => listRows(agents, collapsed, false), [agents, collapsed]);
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
        {({ agent, agent: { id, session } }) => (
          <div className="tree-row">
            <AgentLabel agent={agent} open={agent.children.length > 0 ? !collapsed.has(id) : undefined} onToggle={toggle} />
            <a
              className="cut mono muted"
              href={sessionLink(session.tenant_id, agent.agent?.session_id ?? id, { event: agent.agent && id })}
            >
              {agent.agent?.session_id ?? id}
            </a>
            <span>
              <StatusBadge status={session.status} />
            </span>
            <span className="number">{formatCount(session.event_count)}</span>
            <span className="number">
              <TokenCount usage={agent.usage} />
            </span>
            <span className="number">
              <Cost usage={agent.usage} />
            </span>
            <span className="number">{agent.agent ? formatDuration(agent.end - agent.start) : durationOf(session)}</span>
            <span className="number muted">
              <Age time={session.updated_at} />
            </span>
          </div>
        )}
      </VirtualList>
    </>
  );
}
