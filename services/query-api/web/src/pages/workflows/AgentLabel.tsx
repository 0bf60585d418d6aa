import { ChevronRight, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { type Agent, nameOf } from "../../model/agents";
import { plural } from "../../model/format";
import { linkWith, sessionLink } from "../../state/router";
import { RoleBadge, statusTones } from "../../ui/badges";

/** Deeper agents are indented no further, and show their depth as a number. */
const deepestIndent = 8;

export function Indent({ depth }: { depth: number }) {
  return <span className="indent" style={{ width: Math.min(depth, deepestIndent + 1) * 16 }} />;
}

export function useCollapsed() {
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  const toggle = (id: string) => setCollapsed(collapsed.symmetricDifference(new Set([id])));
  return { collapsed, setCollapsed, toggle };
}

interface Props {
  agent: Agent;
  /** Missing if there is nothing to collapse. */
  open?: boolean;
  onToggle: (id: string) => void;
}

export function AgentLabel({ agent, open, onToggle }: Props) {
  const { session, firstFailure } = agent;
  const name = nameOf(agent);
  return (
    <span className="row-label">
      <Indent depth={Math.min(agent.depth, deepestIndent)} />
      {open === undefined ? (
        <span className="fold" />
      ) : (
        <button
          type="button"
          className="fold"
          aria-label={`Fold ${name}`}
          aria-expanded={open}
          onClick={() => onToggle(agent.id)}
        >
          <ChevronRight className="chevron" />
        </button>
      )}
      <span
        className="dot"
        data-tone={statusTones[session.status]}
        role="img"
        aria-label={session.status}
        title={session.status}
      />
      <a
        className="cut agent-name"
        href={agent.agent ? linkWith({ event: agent.id }) : sessionLink(session.tenant_id, agent.id)}
        title={agent.agent ? "Show its span" : `Open the session ${agent.id}`}
      >
        {name}
      </a>
      {!agent.agent && <RoleBadge role={session.agent_role} />}
      {agent.depth > deepestIndent && <span className="tag">depth {agent.depth + 1}</span>}
      {(agent.orphan || agent.cycle) && (
        <span
          className="badge"
          data-tone="policy"
          title={
            agent.agent ? "A span is sent when it ends, so children come first." : `Its parent is ${session.parent_session_id}`
          }
        >
          {agent.cycle ? "cycle" : "parent not received"}
        </span>
      )}
      {Boolean(agent.orphan_spans) && (
        <span className="badge" data-tone="policy" title="Their parents have not been received.">
          {plural(agent.orphan_spans ?? 0, "span")} waiting
        </span>
      )}
      {firstFailure && (
        <a
          className="badge"
          data-tone="failure"
          href={linkWith({ event: firstFailure.id })}
          aria-label={`${plural(agent.failures, "error")} in or below ${name}`}
          title="Show the first error in or below this agent"
        >
          <TriangleAlert /> {agent.failures}
        </a>
      )}
    </span>
  );
}
