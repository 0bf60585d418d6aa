import { ChevronRight, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { agentName, plural } from "../../model/format";
import type { Row } from "../../model/rows";
import { isSession } from "../../model/run";
import { linkWith, sessionLink } from "../../state/router";
import { RoleBadge, statusTones } from "../../ui/badges";

/** Deeper rows are indented no further, and deeper agents show their depth as a number. */
const deepestIndent = 8;

export function Indent({ depth }: { depth: number }) {
  return <span className="indent" style={{ width: `calc(${Math.min(depth, deepestIndent)} * var(--indent))` }} />;
}

export function useCollapsed() {
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  const toggle = (id: string) => setCollapsed(collapsed.symmetricDifference(new Set([id])));
  return { collapsed, setCollapsed, toggle };
}

interface Props {
  row: Row;
  tenant: string;
  open: boolean;
  onToggle: (id: string) => void;
}

export function AgentLabel({ row: { agent, depth, agentDepth, holdsRows }, tenant, open, onToggle }: Props) {
  const name = agentName(agent.name);
  const stored = isSession(agent);
  return (
    <span className="row-label">
      <Indent depth={depth} />
      {holdsRows ? (
        <button
          type="button"
          className="fold"
          aria-label={`Fold ${name}`}
          aria-expanded={open}
          onClick={() => onToggle(agent.id)}
        >
          <ChevronRight className="chevron" />
        </button>
      ) : (
        <span className="fold" />
      )}
      <span className="dot" data-tone={statusTones[agent.status]} role="img" aria-label={agent.status} title={agent.status} />
      <a
        className="cut agent-name"
        href={stored ? sessionLink(tenant, agent.id) : linkWith({ event: agent.id })}
        title={stored ? `${name}: open the session ${agent.id}` : `${name}: show its span`}
      >
        {name}
      </a>
      {agent.first_failure !== undefined && (
        <a
          className="badge"
          data-tone="failure"
          href={linkWith({ event: agent.first_failure })}
          aria-label={`${plural(agent.failure_count, "error")} in or below ${name}`}
          title="Show the first error in or below this agent"
        >
          <TriangleAlert /> {agent.failure_count}
        </a>
      )}
      <span className="row-notes">
        {(agent.orphan || agent.cycle) && (
          <span
            className="badge"
            data-tone="policy"
            title={stored ? undefined : "A span is sent when it ends, so children come first."}
          >
            {agent.cycle ? "cycle" : "parent not received"}
          </span>
        )}
        {agent.orphan_spans && (
          <span className="badge" data-tone="policy" title="Their parents have not been received.">
            {plural(agent.orphan_spans, "span")} waiting
          </span>
        )}
        <RoleBadge role={agent.role ?? null} />
        {agentDepth > deepestIndent && <span className="tag">depth {agentDepth + 1}</span>}
      </span>
    </span>
  );
}
