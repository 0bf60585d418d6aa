import type { ReactNode } from "react";
import { item } from "../api/client";
import { agentName, formatDateTime, formatDuration, parseTime } from "../model/format";
import type { Summary } from "../model/types";
import { linkWith } from "../state/router";
import { durationOf, Fact, StatusBadge } from "./badges";
import { BackLink, CopyButton } from "./controls";
import { DownloadButton } from "./DownloadButton";
import { Id } from "./Id";
import { UsageFacts } from "./usage";

interface Props {
  summary: Summary;
  id: string;
  noun: "session" | "workflow";
  /** The server's own name and duration, where it has them. */
  name?: string | null;
  durationMs?: number;
  badge?: ReactNode;
  /** Further facts. */
  children: ReactNode;
}

/** Heads the page of a session or workflow. */
export function SummaryHeader({ summary, id, noun, name, durationMs, badge, children }: Props) {
  const list = linkWith({ id: "", owner: "", event: "", tab: "", type: "", q: "", from: "", to: "" });
  return (
    <header className="summary-header">
      <div className="summary-title">
        <BackLink href={list} label={`All ${noun}s`} />
        <h1 className="cut" title={summary.source}>
          {name ?? agentName(summary.source)}
        </h1>
        <StatusBadge status={summary.status} />
        {badge}
        <Id>{id}</Id>
        <CopyButton text={id} label={`Copy the ${noun}’s id`} />
        <DownloadButton
          address={item(`${noun}s`, { id, tenant: summary.tenant_id }, "audit-bundle")}
          fileName={`${id}-audit-bundle.json`}
        >
          Audit bundle
        </DownloadButton>
      </div>
      <dl className="facts">
        <Fact name="Started">{formatDateTime(parseTime(summary.started_at))}</Fact>
        <Fact name="Duration">{durationMs ? formatDuration(durationMs) : durationOf(summary)}</Fact>
        <Fact name="Errors">{summary.error_count}</Fact>
        <Fact name="Tenant">{summary.tenant_id}</Fact>
        {summary.usage && <UsageFacts usage={summary.usage} />}
        {children}
      </dl>
    </header>
  );
}
