// The agents of a workflow as a tree, with what each one did. Nothing here recurses: trees can be thousands deep.

import { type AgentEvent, isFailure } from "./event";
import { agentName, parseTime } from "./format";
import type { Span } from "./spans";
import type { TreeNode } from "./types";

export interface Agent extends Omit<TreeNode, "children"> {
  id: string;
  parent?: Agent;
  children: Agent[];
  depth: number;
  spans: Span[];
  start: number;
  end: number;
  /** The number of failures in it and below it, and the earliest of them. */
  failures: number;
  firstFailure?: AgentEvent;
}

/** Gives the id of the agent that an event belongs to. */
export type LaneOf = (event: AgentEvent) => string;

/** Returns the agents by session id, each one before those below it. */
export function findAgents(tree: TreeNode[], events: AgentEvent[], spans: Map<string, Span>, laneOf: LaneOf): Map<string, Agent> {
  const agents = new Map<string, Agent>();
  const stack = tree.toReversed().map((node): [TreeNode, Agent?] => [node]);
  for (let next = stack.pop(); next; next = stack.pop()) {
    const [node, parent] = next;
    const [id, depth] = [node.session.session_id, (parent?.depth ?? -1) + 1];
    const agent: Agent = { ...node, id, parent, depth, children: [], spans: [], start: Infinity, end: -Infinity, failures: 0 };
    agents.set(id, agent);
    parent?.children.push(agent);
    for (const child of node.children.toReversed()) stack.push([child, agent]);
  }

  for (const event of events) {
    const agent = agents.get(laneOf(event)) ?? agents.get(event.session_id);
    const span = spans.get(event.id);
    if (!agent || !span) continue;
    if (span.first === event) agent.spans.push(span);
    agent.start = Math.min(agent.start, span.first === event ? span.start : event.at);
    agent.end = Math.max(agent.end, event.at);
    if (isFailure(event)) {
      agent.failures++;
      agent.firstFailure ??= event;
    }
  }

  for (const agent of [...agents.values()].reverse()) {
    if (agent.start > agent.end) {
      agent.start = parseTime(agent.session.started_at);
      agent.end = parseTime(agent.session.updated_at);
    }
    const { parent, firstFailure } = agent;
    if (parent && agent.agent) {
      parent.start = Math.min(parent.start, agent.start);
      parent.end = Math.max(parent.end, agent.end);
    }
    if (!parent || !firstFailure) continue;
    parent.failures += agent.failures;
    if (!parent.firstFailure || firstFailure.at <= parent.firstFailure.at) parent.firstFailure = firstFailure;
  }
  return agents;
}

export const nameOf = ({ agent, session }: Agent) => agent?.name ?? agentName(session.source);

/** A row of the waterfall: an agent's lane, or one span in it. */
export interface Row {
  key: string;
  agent: Agent;
  span?: Span;
}

/** Lists the agents that no collapsed one hides. With spans, those stand among an agent's children by their start. */
export function listRows(agents: Map<string, Agent>, collapsed: ReadonlySet<string>, withSpans: boolean): Row[] {
  const rowOf = (agent: Agent): Row => ({ key: `agent ${agent.id}`, agent });
  const startOf = (row: Row) => (row.span ?? row.agent).start;
  const rows: Row[] = [];
  const stack = [...agents.values()].flatMap((agent) => (agent.parent ? [] : rowOf(agent))).reverse();
  for (let row = stack.pop(); row; row = stack.pop()) {
    rows.push(row);
    const { agent } = row;
    if (row.span || collapsed.has(agent.id)) continue;
    const spans = withSpans ? agent.spans.map((span): Row => ({ key: span.first.id, agent, span })) : [];
    const inside = [...spans, ...agent.children.map(rowOf)].sort((a, b) => startOf(a) - startOf(b));
    for (const next of inside.reverse()) stack.push(next);
  }
  return rows;
}
