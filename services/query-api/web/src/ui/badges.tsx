import type { ReactNode } from "react";
import { Cell, useCell } from "../model/cell";
import { formatAge, formatCount, formatDateTime, formatDuration, parseTime } from "../model/format";
import type { Tone } from "../model/tone";
import type { Role, Status, Summary } from "../model/types";

export const statusTones: Record<Status, Tone> = {
  running: "task",
  stalled: "policy",
  waiting: "handoff",
  completed: "success",
  failed: "failure",
};

export function StatusBadge({ status }: { status: Status }) {
  return (
    <span className="badge" data-tone={statusTones[status]}>
      <span className="dot" />
      {status}
    </span>
  );
}

export function RoleBadge({ role }: { role: Role | null }) {
  return role && <span className="tag">{role}</span>;
}

const ticks = new Cell(0);
setInterval(() => ticks.set(ticks.get() + 1), 5000);

export function Age({ time }: { time: string }) {
  useCell(ticks);
  const at = parseTime(time);
  return (
    <time dateTime={time} title={formatDateTime(at)}>
      {formatAge(Date.now() - at)}
    </time>
  );
}

export const durationOf = (summary: Summary) => formatDuration(parseTime(summary.updated_at) - parseTime(summary.started_at));

/** One named value in a <dl className="facts">. */
export function Fact({ name, children }: { name: string; children: ReactNode }) {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

export function FailureCount({ count }: { count: number }) {
  return count > 0 ? <span className="problem">{formatCount(count)}</span> : <span className="muted">–</span>;
}

/** A bar whose length is a share from 0 to 1. It takes the tone of what is around it. */
export function ShareBar({ share }: { share: number }) {
  return <span className="mini-track">{share > 0 && <span style={{ width: `${100 * share}%` }} />}</span>;
}
