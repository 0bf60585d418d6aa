import { ChevronsDownUp, ChevronsUpDown, ZoomOut } from "lucide-react";
import { useEffect, useEffectEvent, useMemo } from "react";
import { EventIcon } from "../../events/EventIcon";
import type { Surroundings } from "../../events/surroundings";
import { type Agent, type LaneOf, listRows, type Row } from "../../model/agents";
import { type AgentEvent, describe, isModelCall, type Tone, toneOf } from "../../model/event";
import { formatDuration } from "../../model/format";
import type { Span } from "../../model/spans";
import { go, linkWith, useRoute } from "../../state/router";
import { statusTones } from "../../ui/badges";
import { IconButton } from "../../ui/controls";
import { usageNote } from "../../ui/usage";
import { VirtualList } from "../../ui/VirtualList";
import { AgentLabel, Indent, useCollapsed } from "./AgentLabel";
import { Handoffs, useHandoffs } from "./Handoffs";
import { Ruler, useAxis } from "./Ruler";

const rowHeight = 30;
/** A collapsed lane shows this many of its spans. */
const spansInLane = 100;

const keyOf = (row: Row) => row.key;
/** A failure or a model's reply says more than the event that began the span. */
const eventOf = ({ first, last }: Span) => (toneOf(last) === "failure" || isModelCall(last) ? last : first);

interface Props {
  agents: Map<string, Agent>;
  events: AgentEvent[];
  spans: Map<string, Span>;
  around: Surroundings;
  laneOf: LaneOf;
}

export function Waterfall({ agents, events, spans, around, laneOf }: Props) {
  const { collapsed, setCollapsed, toggle } = useCollapsed();
  const rows = useMemo(() => listRows(agents, collapsed, true), [agents, collapsed]);
  const handoffs = useHandoffs(rows, events, spans, around.index, laneOf);

  let [origin, end] = [Infinity, -Infinity];
  for (const agent of agents.values()) [origin, end] = [Math.min(origin, agent.start), Math.max(end, agent.end)];
  const { axis, zoomed } = useAxis(end - origin);
  const place = (at: number) => axis(at - origin);

  const chosenSpan = spans.get(useRoute().params.event ?? "");
  const chosen = useMemo(() => (chosenSpan ? rows.findIndex((row) => row.span === chosenSpan) : -1), [rows, chosenSpan]);
  const unfold = useEffectEvent(() => {
    const rest = new Set(collapsed);
    for (let agent = chosenSpan && agents.get(laneOf(chosenSpan.first)); agent; agent = agent.parent) rest.delete(agent.id);
    if (rest.size < collapsed.size) setCollapsed(rest);
  });
  const chosenId = chosenSpan?.first.id;
  useEffect(() => {
    if (chosenId !== undefined) unfold();
  }, [chosenId]);

  // The arrow keys step over lanes, which have no event to show.
  const select = (row: Row) => {
    const from = rows.indexOf(row);
    const { span } =
      (from < chosen && rows.findLast((r, i) => i <= from && r.span)) || rows.find((r, i) => i >= from && r.span) || row;
    if (span) go(linkWith({ event: eventOf(span).id }), "replace");
  };
  // An agent that has others below it stays open, so that every lane is in sight.
  const foldLanes = () => setCollapsed(new Set([...agents.values()].flatMap((agent) => (agent.children.length ? [] : agent.id))));

  const overlay = (first: number, last: number) => (
    <svg className="waterfall-overlay" style={{ top: first * rowHeight }} height={(last - first + 1) * rowHeight} aria-hidden>
      {axis.ticks(6).map((tick) => (
        <line key={tick} className="grid-line" x1={`${axis(tick)}%`} x2={`${axis(tick)}%`} y2="100%" />
      ))}
      <Handoffs handoffs={handoffs} first={first} last={last} rowHeight={rowHeight} place={place} />
    </svg>
  );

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
        {({ agent, span }, index) =>
          span ? (
            <a
              className="waterfall-row"
              href={linkWith({ event: eventOf(span).id })}
              aria-current={index === chosen ? "true" : undefined}
            >
              <SpanLabel span={span} depth={agent.depth + 1} />
              <span className="track">
                <Bar
                  from={place(span.start)}
                  to={place(span.open ? end : span.end)}
                  tone={toneOf(span.last)}
                  kind={span.open ? "open" : span.end > span.start ? "span" : "moment"}
                  label={span.open ? "not ended" : span.end > span.start ? formatDuration(span.end - span.start) : ""}
                />
              </span>
            </a>
          ) : (
            <div className="waterfall-row lane">
              <AgentLabel agent={agent} open={!collapsed.has(agent.id)} onToggle={toggle} />
              <span className="track">
                <Bar
                  from={place(agent.start)}
                  to={place(agent.end)}
                  tone={statusTones[agent.session.status]}
                  kind="lane"
                  label={formatDuration(agent.end - agent.start)}
                  note={agent.usage && ` · ${usageNote(agent.usage)}`}
                />
                {collapsed.has(agent.id) &&
                  agent.spans
                    .slice(0, spansInLane)
                    .filter(({ first }) => first.type !== "task.created")
                    .map(({ first, last, start, end }) => (
                      <Bar key={first.id} from={place(start)} to={place(end)} tone={toneOf(last)} kind="span" />
                    ))}
              </span>
            </div>
          )
        }
      </VirtualList>
    </div>
  );
}

function SpanLabel({ span, depth }: { span: Span; depth: number }) {
  const event = isModelCall(span.last) ? span.last : span.first;
  const { title, detail } = describe(event);
  return (
    <span className="row-label" title={`${event.type}: ${title} ${detail}`}>
      <Indent depth={depth} />
      <EventIcon event={event} outcome={span.last} />
      <span className="cut">
        {title || event.type} <span className="muted">{detail}</span>
      </span>
    </span>
  );
}

interface BarProps {
  /** Percentages of the track. */
  from: number;
  to: number;
  tone: Tone;
  kind: "lane" | "span" | "open" | "moment";
  label?: string;
  /** Follows the label where there is room. */
  note?: string;
}

function Bar({ from, to, tone, kind, label = "", note = "" }: BarProps) {
  if (to < 0 || from > 100) return null;
  const [left, right] = [Math.max(from, 0), Math.min(to, 100)];
  // A character takes about 1% of the track.
  const room = Math.max(12, label.length + note.length);
  const side = right < 100 - room ? "after" : left > room ? "before" : "inside";
  return (
    <span className="bar" data-tone={tone} data-kind={kind} style={{ left: `${left}%`, width: `${right - left}%` }}>
      {label && (
        <span data-side={side}>
          {label}
          <small>{note}</small>
        </span>
      )}
    </span>
  );
}
