import { ChevronsDownUp, ChevronsUpDown, ZoomOut } from "lucide-react";
import { useEffect, useEffectEvent, useMemo } from "react";
import { EventIcon } from "../../events/EventIcon";
import type { Surroundings } from "../../events/surroundings";
import type { EventIndex } from "../../model/causes";
import { describe } from "../../model/event";
import { formatDuration } from "../../model/format";
import { listRows, type Row } from "../../model/rows";
import { endOf, type Run, type Step } from "../../model/run";
import { toneOfStep } from "../../model/tone";
import { go, linkWith, useRoute } from "../../state/router";
import { statusTones } from "../../ui/badges";
import { IconButton } from "../../ui/controls";
import { usageNote } from "../../ui/usage";
import { VirtualList } from "../../ui/VirtualList";
import { AgentLabel, Indent, useCollapsed } from "./AgentLabel";
import { Bar } from "./Bar";
import { Handoffs, useHandoffs } from "./Handoffs";
import { Ruler, useAxis } from "./Ruler";

const rowHeight = 30;
/** A collapsed lane shows this many of its steps. */
const stepsInLane = 100;

const keyOf = (row: Row) => row.key;
/** A failure or a model's reply says more than the event that began the step. */
const eventOf = (step: Step) => (step.failure || step.kind === "model" ? endOf(step) : step.id);

function extentOf({ steps }: Run): [from: number, to: number] {
  let [from, to] = [Infinity, -Infinity];
  for (const step of steps.values()) [from, to] = [Math.min(from, step.from), Math.max(to, step.to)];
  return [from, to];
}

export function Waterfall({ run, around: { index, tenant } }: { run: Run; around: Surroundings }) {
  const { collapsed, setCollapsed, toggle } = useCollapsed();
  const steps = useMemo(() => [...run.steps.values()].filter((step) => !step.repeat), [run]);
  const stepsByAgent = useMemo(() => Map.groupBy(steps, (step) => step.agent), [steps]);
  const rows = useMemo(() => listRows(run, collapsed, steps), [run, collapsed, steps]);
  const handoffs = useHandoffs(rows, run, index);

  const [origin, end] = useMemo(() => extentOf(run), [run]);
  const { axis, zoomed } = useAxis(end - origin);
  const place = (at: number) => axis(at - origin);

  const chosenStep = run.stepOf.get(useRoute().params.event ?? "");
  const chosen = useMemo(() => (chosenStep ? rows.findIndex((row) => row.step === chosenStep) : -1), [rows, chosenStep]);
  const unfold = useEffectEvent(() => {
    const rest = new Set(collapsed);
    for (let id = chosenStep?.agent; id !== undefined; id = run.agents.get(id)?.parent) rest.delete(id);
    if (rest.size < collapsed.size) setCollapsed(rest);
  });
  const chosenId = chosenStep?.id;
  useEffect(() => {
    if (chosenId !== undefined) unfold();
  }, [chosenId]);

  // The arrow keys step over lanes, which have no event to show.
  const select = (row: Row) => {
    const from = rows.indexOf(row);
    const { step } =
      (from < chosen && rows.findLast((r, i) => i <= from && r.step)) || rows.find((r, i) => i >= from && r.step) || row;
    if (step) go(linkWith({ event: eventOf(step) }), "replace");
  };
  // An agent that has others below it stays open, so that every lane is in sight.
  const foldLanes = () => {
    const parents = new Set([...run.agents.values()].map((agent) => agent.parent));
    setCollapsed(new Set([...run.agents.keys()].filter((id) => !parents.has(id))));
  };

  const overlay = (first: number, last: number) => (
    <svg className="waterfall-overlay" style={{ top: first * rowHeight }} height={(last - first + 1) * rowHeight} aria-hidden>
      {axis.ticks(6).map((tick) => (
        <line key={tick} className="grid-line" x1={`${axis(tick)}%`} x2={`${axis(tick)}%`} y2="100%" />
      ))}
      <Handoffs handoffs={handoffs} first={first} last={last} rowHeight={rowHeight} place={place} />
    </svg>
  );

  const stepRow = (step: Step, depth: number, current: boolean) => {
    const open = step.status === "open";
    const took = step.duration_ms > 0 ? formatDuration(step.duration_ms) : "";
    return (
      <a className="waterfall-row" href={linkWith({ event: eventOf(step) })} aria-current={current ? "true" : undefined}>
        <StepLabel step={step} depth={depth} index={index} />
        <span className="track">
          <Bar
            from={place(step.from)}
            to={place(open ? end : step.to)}
            tone={toneOfStep(step, index.get(step.id))}
            kind={open ? "open" : took ? "span" : "moment"}
            label={open ? "not ended" : took}
            note={step.usage && ` · ${usageNote(step.usage)}`}
          />
        </span>
      </a>
    );
  };
  const laneRow = (row: Row) => {
    const { agent } = row;
    const folded = collapsed.has(agent.id) ? (stepsByAgent.get(agent.id) ?? []).slice(0, stepsInLane) : [];
    return (
      <div className="waterfall-row lane">
        <AgentLabel row={row} tenant={tenant} open={!collapsed.has(agent.id)} onToggle={toggle} />
        <span className="track">
          <Bar
            from={place(agent.from)}
            to={place(agent.to)}
            tone={statusTones[agent.status]}
            kind="lane"
            label={formatDuration(agent.duration_ms)}
            note={agent.usage && ` · ${usageNote(agent.usage)}`}
          />
          {folded
            .filter(({ kind }) => !["task", "agent", "chain"].includes(kind))
            .map((step) => (
              <Bar
                key={step.id}
                from={place(step.from)}
                to={place(step.to)}
                tone={toneOfStep(step, index.get(step.id))}
                kind="span"
              />
            ))}
        </span>
      </div>
    );
  };

  return (
    <div className="pane waterfall">
      <div className="waterfall-row table-head">
        <span className="row-label">
          <span className="grow">Agents and their work</span>
          {zoomed && <IconButton icon={ZoomOut} label="Show the whole run" onClick={() => go(linkWith({ from: "", to: "" }))} />}
          <IconButton icon={ChevronsDownUp} label="Fold the lanes" onClick={foldLanes} />
          <IconButton icon={ChevronsUpDown} label="Unfold all" onClick={() => setCollapsed(new Set())} />
        </span>
        <Ruler axis={axis} />
      </div>
      <VirtualList
        label="Waterfall"
        rows={rows}
        keyOf={keyOf}
        rowHeight={rowHeight}
        selected={chosen}
        onSelect={select}
        overlay={overlay}
      >
        {(row, place) => (row.step ? stepRow(row.step, row.depth, place === chosen) : laneRow(row))}
      </VirtualList>
    </div>
  );
}

/** A step has its name at once, and its details when its event has been read. */
function StepLabel({ step, depth, index }: { step: Step; depth: number; index: EventIndex }) {
  const event = index.get(step.kind === "model" ? endOf(step) : step.id);
  const { title, detail } = event ? describe(event, step) : { title: step.name, detail: "" };
  return (
    <span className="row-label" title={`${step.kind}: ${title} ${detail}`}>
      <Indent depth={depth} />
      <EventIcon event={event} step={step} tone={toneOfStep(step, event)} />
      <span className="cut">
        {title || (event?.type ?? step.kind)} {step.failure?.recovered && <em className="muted">recovered </em>}
        <span className="muted">{detail}</span>
      </span>
    </span>
  );
}
