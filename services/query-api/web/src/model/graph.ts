// Lays out the causation graph. An event has one cause, so the graph is a forest.
import { cluster, hierarchy } from "d3-hierarchy";
import type { AgentEvent } from "./event";

export interface GraphNode {
  id: string;
  /** Missing for a cause that is not among the events. */
  event?: AgentEvent;
  cause?: GraphNode;
  effects: GraphNode[];
  /** Set where a cycle was cut open. */
  cycle: boolean;
  /** Set if it has a cause that is left out on purpose. */
  continues?: true;
  column: number;
  row: number;
}

/** A run of nodes without a branch, which is one node to the layout. */
interface Run {
  nodes: GraphNode[];
  branches: Run[];
}

/** With a session, the graph ends at the events of other sessions that lead into it. */
export function layOutGraph(events: AgentEvent[], sessionId?: string): Map<string, GraphNode> {
  const nodes = new Map<string, GraphNode>();
  const add = (id: string, event?: AgentEvent) => {
    const node: GraphNode = { id, event, effects: [], cycle: false, column: -1, row: 0 };
    nodes.set(id, node);
    return node;
  };
  const placed = events.map((event) => add(event.id, event));
  for (const node of placed) {
    const causeId = node.event?.causation_id;
    if (!causeId) continue;
    const isNeighbour = sessionId !== undefined && node.event?.session_id !== sessionId;
    if (isNeighbour && !nodes.get(causeId)?.event) node.continues = true;
    else node.cause = nodes.get(causeId) ?? add(causeId);
  }
  cutCycles(placed);

  const roots = new Set<GraphNode>();
  for (const node of placed) {
    node.cause?.effects.push(node);
    if (!node.cause?.event) roots.add(node.cause ?? node);
  }

  const forest: Run = { nodes: [], branches: [] };
  const pending = [...roots].map((node): [GraphNode, Run] => [node, forest]);
  for (const [first, parent] of pending) {
    const run: Run = { nodes: [], branches: [] };
    parent.branches.push(run);
    for (let node: GraphNode | undefined = first; node; node = node.effects.length === 1 ? node.effects[0] : undefined) {
      node.column = (node.cause?.column ?? -1) + 1;
      run.nodes.push(node);
      if (node.effects.length > 1) for (const effect of node.effects) pending.push([effect, run]);
    }
  }

  // Every leaf gets a row of its own, so runs of any length cannot collide. A run stays
  // level with its first branch, which keeps it in place while more branches arrive.
  const layout = cluster<Run>()
    .nodeSize([1, 1])
    .separation(() => 1);
  layout(hierarchy(forest, (run) => run.branches)).eachAfter((run) => {
    run.x = run.children?.[0]?.x ?? run.x;
    for (const node of run.data.nodes) node.row = run.x;
  });
  const [firstRoot] = roots;
  const top = firstRoot?.row ?? 0;
  for (const node of nodes.values()) node.row = Math.round(node.row - top);
  return nodes;
}

function cutCycles(nodes: GraphNode[]): void {
  const reachedFrom = new Map<GraphNode, GraphNode>();
  for (const start of nodes) {
    let node: GraphNode | undefined = start;
    while (node && !reachedFrom.has(node)) {
      reachedFrom.set(node, start);
      node = node.cause;
    }
    if (node && reachedFrom.get(node) === start) Object.assign(node, { cause: undefined, cycle: true });
  }
}
