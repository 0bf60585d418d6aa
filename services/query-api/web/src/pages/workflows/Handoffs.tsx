import { useMemo } from "react";
import type { EventIndex } from "../../model/causes";
import type { Row } from "../../model/rows";
import type { Run, Step } from "../../model/run";

/** Work passing from one agent's row to another's. */
interface Handoff {
  key: string;
  fromRow: number;
  toRow: number;
  at: number;
}

/** Finds the events whose cause is in another lane, and the agents that only name their parent. */
export function useHandoffs(rows: Row[], { stepOf }: Run, events: EventIndex): Handoff[] {
  return useMemo(() => {
    const lanes = new Map<string | undefined, number>();
    const stepRows = new Map<Step, number>();
    rows.forEach(({ agent, step }, place) => {
      if (step) stepRows.set(step, place);
      else lanes.set(agent.id, place);
    });
    const rowOf = (step: Step) => stepRows.get(step) ?? lanes.get(step.agent);

    const handoffs: Handoff[] = [];
    const reached = new Set<string>();
    for (const event of events.values()) {
      const [step, cause] = [stepOf.get(event.id), stepOf.get(event.causation_id ?? "")];
      if (!step || !cause || cause.agent === step.agent) continue;
      const lane = lanes.get(step.agent);
      const fromRow = rowOf(cause);
      // The first to reach an agent from above points at its lane.
      const opens = !reached.has(step.agent) && lane !== undefined && lane > (fromRow ?? 0);
      const toRow = opens ? lane : rowOf(step);
      if (opens) reached.add(step.agent);
      const at = opens ? (rows[lane]?.agent.from ?? event.at) : event.at;
      if (fromRow !== undefined && toRow !== undefined && fromRow !== toRow) handoffs.push({ key: event.id, fromRow, toRow, at });
    }
    for (const toRow of lanes.values()) {
      const { agent, key } = rows[toRow] as Row;
      const fromRow = lanes.get(agent.parent);
      if (fromRow !== undefined && !reached.has(agent.id)) handoffs.push({ key, fromRow, toRow, at: agent.from });
    }
    return handoffs;
  }, [rows, stepOf, events]);
}

const mostArrows = 60;

interface Props {
  handoffs: Handoff[];
  /** The rows that are drawn. */
  first: number;
  last: number;
  rowHeight: number;
  place: (at: number) => number;
}

/** Draws the arrows that end in view. Those that only pass through would hide the bars. */
export function Handoffs({ handoffs, first, last, rowHeight, place }: Props) {
  const middleOf = (row: number) => (Math.min(Math.max(row, first - 1), last + 1) - first + 0.5) * rowHeight;
  const shown = handoffs.filter(({ toRow, at }) => toRow >= first && toRow <= last && place(at) >= 0 && place(at) <= 100);
  return shown.slice(0, mostArrows).map(({ key, fromRow, toRow, at }) => {
    const way = Math.sign(toRow - fromRow);
    return (
      <svg key={key} className="handoff" x={`${place(at)}%`} aria-hidden>
        <circle cy={middleOf(fromRow)} r={2.5} />
        <path d={`M0 ${middleOf(fromRow)}V${middleOf(toRow) - 8 * way}m-3.5 ${-4 * way}l3.5 ${4 * way}l3.5 ${-4 * way}`} />
      </svg>
    );
  });
}
