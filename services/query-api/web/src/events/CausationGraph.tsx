import { Maximize, Minus, Plus } from "lucide-react";
import { type KeyboardEvent, useEffectEvent, useLayoutEffect, useMemo, useRef } from "react";
import { type AgentEvent, headline } from "../model/event";
import { agentName } from "../model/format";
import { type GraphNode, layOutGraph } from "../model/graph";
import type { Step } from "../model/run";
import { toneOf } from "../model/tone";
import { go, linkWith, sessionLink, useRoute } from "../state/router";
import { IconButton } from "../ui/controls";
import { EventIcon } from "./EventIcon";
import { type Surroundings, stepOf } from "./surroundings";
import { useViewport, zoomRange } from "./viewport";

const [nodeWidth, nodeHeight, columnWidth, rowHeight, margin] = [204, 58, 240, 70, 28];
const readableZoom = 0.85;
const labelledZoom = 0.4;

const leftOf = (node: GraphNode) => node.column * columnWidth;
const topOf = (node: GraphNode) => node.row * rowHeight;

/** Draws events from cause to effect. Only what is in view is drawn, relative to the view's corner. */
export default function CausationGraph({ events, around }: { events: AgentEvent[]; around: Surroundings }) {
  const nodes = useMemo(() => layOutGraph(events, around.sessionId), [events, around.sessionId]);
  const chosen = nodes.get(useRoute().params.event ?? "");
  const lit = useMemo(() => {
    const chain = new Set<GraphNode>();
    for (let node = chosen; node; node = node.cause) chain.add(node);
    return chain;
  }, [chosen]);

  const view = useViewport();
  const box = { left: -view.x / view.k, top: -view.y / view.k, width: view.width / view.k, height: view.height / view.k };
  const visible: GraphNode[] = [];
  const paths = {
    plain: new Set<string>(),
    crossing: new Set<string>(),
    lit: new Set<string>(),
    "lit crossing": new Set<string>(),
  };
  for (const node of nodes.values()) {
    const [x, y] = [leftOf(node) - box.left, topOf(node) - box.top];
    if (x < -nodeWidth || x > box.width + columnWidth || y < -nodeHeight) continue;
    if (y < box.height) visible.push(node);
    if (!node.cause || topOf(node.cause) - box.top > box.height) continue;
    const crosses = node.cause.event?.session_id !== node.event?.session_id;
    const kind = lit.has(node) ? (crosses ? "lit crossing" : "lit") : crosses ? "crossing" : "plain";
    // Ends beyond the view are pulled in, so that a wide fan is one line, not thousands.
    paths[kind].add(edge(x, Math.max(topOf(node.cause) - box.top, -rowHeight), Math.min(y, box.height + rowHeight)));
  }

  const fit = (leastZoom: number) => {
    let [width, height] = [0, 0];
    for (const node of nodes.values()) {
      width = Math.max(width, leftOf(node) + nodeWidth);
      height = Math.max(height, topOf(node) + nodeHeight);
    }
    const k = Math.max(leastZoom, Math.min(1, (view.width - 2 * margin) / width, (view.height - 2 * margin) / height));
    view.moveTo(margin, Math.max(margin, (view.height - k * height) / 3), k);
    return k;
  };

  const fitted = useRef(false);
  const reveal = useEffectEvent(() => {
    const k = fitted.current ? view.k : fit(readableZoom);
    if (chosen) {
      const [x, y] = [leftOf(chosen) - box.left, topOf(chosen) - box.top];
      const inView = fitted.current && x >= 0 && y >= 0 && x + nodeWidth <= box.width && y + nodeHeight <= box.height;
      // It stops short of showing empty space before the roots.
      const centred = (room: number, middle: number) => Math.min(margin, room / 2 - k * middle);
      if (!inView) {
        view.moveTo(centred(view.width, leftOf(chosen) + nodeWidth / 2), centred(view.height, topOf(chosen) + nodeHeight / 2), k);
      }
    }
    fitted.current = true;
  });

  // When new events shift the layout, the view shifts with what is being looked at.
  const anchor = useRef<GraphNode>(undefined);
  useLayoutEffect(() => {
    const before = anchor.current;
    const now = before && nodes.get(before.id);
    const moved = before && now && (now.row !== before.row || now.column !== before.column);
    anchor.current = moved ? now : chosen && visible.includes(chosen) ? chosen : visible[0];
    if (moved) view.panBy(leftOf(before) - leftOf(now), topOf(before) - topOf(now));
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: another choice is the reason to run
  useLayoutEffect(() => {
    if (view.width > 0) reveal();
  }, [chosen?.id, view.width]);

  const onKeyDown = (e: KeyboardEvent) => {
    const siblings = chosen?.cause?.effects ?? [...nodes.values()].filter((node) => !node.cause);
    const place = chosen ? siblings.indexOf(chosen) : -1;
    const next = {
      ArrowLeft: chosen?.cause,
      ArrowRight: chosen ? chosen.effects[0] : siblings[0],
      ArrowUp: siblings[place - 1],
      ArrowDown: siblings[place + 1],
    }[e.key];
    if (!next || e.altKey || e.metaKey) return;
    e.preventDefault();
    view.ref.current?.focus();
    go(linkWith({ event: next.id }), "replace");
  };

  return (
    <div className="graph">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys walk the graph */}
      <section ref={view.ref} aria-label="Causation graph" tabIndex={0} onKeyDown={onKeyDown} data-lit={lit.size > 0}>
        <div className="graph-layer" style={{ transform: `scale(${view.k})` }}>
          <svg width={box.width} height={box.height} aria-hidden>
            {Object.entries(paths).map(([kind, parts]) => (
              <path key={kind} className={`edge ${kind}`} d={[...parts].join("")} />
            ))}
          </svg>
          {visible.map((node) => {
            const elsewhere = around.sessionId !== undefined && node.event?.session_id !== around.sessionId;
            const step = stepOf(node, around);
            const link =
              elsewhere && node.event
                ? sessionLink(around.tenant, node.event.session_id, { tab: "graph", event: node.id })
                : linkWith({ event: node.id });
            return (
              <a
                key={node.id}
                className="node"
                href={link}
                draggable={false}
                aria-label={view.k < labelledZoom ? node.id : undefined}
                aria-current={node === chosen ? "true" : undefined}
                data-tone={node.event ? toneOf(node.event, step) : "neutral"}
                data-lit={lit.has(node)}
                data-elsewhere={elsewhere || !node.event}
                style={{ left: leftOf(node) - box.left, top: topOf(node) - box.top, width: nodeWidth, height: nodeHeight }}
              >
                {view.k >= labelledZoom && <NodeText node={node} step={step} elsewhere={elsewhere} />}
              </a>
            );
          })}
        </div>
      </section>
      <div className="graph-tools">
        <IconButton icon={Plus} label="Zoom in" onClick={() => view.zoomBy(1.3)} />
        <IconButton icon={Minus} label="Zoom out" onClick={() => view.zoomBy(1 / 1.3)} />
        <IconButton icon={Maximize} label="Fit to the view" onClick={() => fit(zoomRange[0])} />
      </div>
    </div>
  );
}

/** The path to a node at (x, y) from its cause, which is a column to the left, at causeY. */
function edge(x: number, causeY: number, y: number): string {
  const gap = columnWidth - nodeWidth;
  const [from, to, bend] = [causeY + nodeHeight / 2, y + nodeHeight / 2, x - gap / 2];
  const down = to - from > 1 ? `H${bend - 6}q6 0 6 6V${to - 6}q0 6 6 6` : "";
  return `M${x - gap} ${from}${down}H${x - 2}m-4 -4l4 4l-4 4`;
}

function NodeText({ node, step, elsewhere }: { node: GraphNode; step?: Step; elsewhere: boolean }) {
  const { id, event, cycle, continues } = node;
  if (!event) {
    return (
      <span>
        <strong className="cut">Cause not in this view</strong>
        <span className="cut mono muted">{id}</span>
      </span>
    );
  }
  return (
    <>
      <EventIcon event={event} step={step} />
      <span>
        <strong className="cut">{headline(event, step)}</strong>
        <span className="cut mono muted">{continues ? "… has earlier causes" : event.type}</span>
        <span className="cut muted">
          {cycle && "↻ cycle · "}
          {elsewhere && "↗ cross-session · "}
          {agentName(event.source)}
        </span>
      </span>
    </>
  );
}
