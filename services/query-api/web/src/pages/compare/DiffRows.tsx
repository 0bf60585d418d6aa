import type { WorkflowReading } from "../../model/types";
import { workflowLink } from "../../state/router";

type Side = "a" | "b";

interface Step {
  id?: string;
  kind: string;
  name?: string;
  text?: string;
  error?: string;
}

interface Change {
  field: string;
  parts: { in: Side | "both"; text: string }[];
}

type Row = Record<Side, Step | null> & { changes: Change[] };

export interface Diff extends Record<Side, WorkflowReading> {
  summary: string;
  first_difference: number | null;
  first_action: number | null;
  rows: Row[];
  truncated: boolean;
}

export function DiffRows({ diff }: { diff: Diff }) {
  const noteOf = (place: number) =>
    (place === diff.first_difference && "They first part here") ||
    (place === diff.first_action && "Their tool calls first part here");
  return (
    <ol className="card diff" aria-label="Steps">
      {[...diff.rows.entries()].map(([place, row]) => (
        <li key={place} className="sides" data-same={Boolean(row.a && row.b) && row.changes.length === 0}>
          {noteOf(place) && (
            <strong className="parts-here" data-tone="policy">
              {noteOf(place)}
            </strong>
          )}
          <Cell row={row} place={place} side="a" run={diff.a} />
          <Cell row={row} place={place} side="b" run={diff.b} />
        </li>
      ))}
    </ol>
  );
}

function Cell({ row, place, side, run }: { row: Row; place: number; side: Side; run: WorkflowReading }) {
  const step = row[side];
  if (!step) return <div className="step absent" />;
  const alone = !row.a || !row.b;
  const title = [step.kind, step.name].filter(Boolean).join(" ");
  return (
    <div className="step" data-side={side} data-alone={alone}>
      <div className="step-title">
        <span className="muted">{step.id && place}</span>
        {step.id ? <a href={workflowLink(run.tenant_id, run.trace_id, { event: step.id })}>{title}</a> : <strong>{title}</strong>}
        {alone && <span className="tag">only in {side.toUpperCase()}</span>}
        {row.changes.length === 0 && (
          <span className="cut muted" title={step.text}>
            {step.text}
          </span>
        )}
      </div>
      {row.changes.length === 0 && step.error && <p className="problem">{step.error}</p>}
      {row.changes.length > 0 && (
        <dl>
          {row.changes.map((change) => (
            <Changed key={change.field} change={change} side={side} />
          ))}
        </dl>
      )}
    </div>
  );
}

function Changed({ change: { field, parts }, side }: { change: Change; side: Side }) {
  const own = parts.filter((part) => part.in === side || part.in === "both");
  const Mark = side === "a" ? "del" : "ins";
  return (
    <div>
      <dt className="muted">{field}</dt>
      <dd className={field === "arguments" || field === "result" ? "said mono" : "said"}>
        {own.length === 0 && <em className="muted">none</em>}
        {[...own.entries()].map(([order, part]) => (part.in === side ? <Mark key={order}>{part.text}</Mark> : part.text))}
      </dd>
    </div>
  );
}
