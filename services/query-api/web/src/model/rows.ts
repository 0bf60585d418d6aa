// Puts a run's agents and steps in the order in which they are drawn. Nothing here recurses: trees can be thousands deep.
import type { Agent, Run, Step } from "./run";

/** An agent's lane, or one step in it. */
export interface Row {
  key: string;
  agent: Agent;
  step?: Step;
  /** How many rows it lies within, and how many of those are agents. */
  depth: number;
  agentDepth: number;
  /** Set if there are rows within it, shown or not. */
  holdsRows: boolean;
}

const agentKey = (id: string) => `agent ${id}`;
const stepKey = (id: string) => `step ${id}`;
const startOf = (row: Row) => (row.step ?? row.agent).from;

/** Lists the agents that no collapsed one hides, and with them those of `steps`, each under the step that it happened within. */
export function listRows({ agents, steps: all }: Run, collapsed: ReadonlySet<string>, steps: Step[] = []): Row[] {
  const within = new Map<string, Row[]>();
  const add = (around: string, key: string, agent: Agent, step?: Step) => {
    const siblings = within.get(around) ?? [];
    within.set(around, siblings);
    siblings.push({ key, agent, step, depth: 0, agentDepth: 0, holdsRows: false });
  };
  for (const step of steps) {
    const [agent, parent] = [agents.get(step.agent), all.get(step.parent ?? "")];
    // An agent's own span would only repeat its lane as a level.
    const around = parent?.agent === step.agent && parent.id !== step.agent ? stepKey(parent.id) : agentKey(step.agent);
    if (agent) add(around, stepKey(step.id), agent, step);
  }
  for (const agent of agents.values()) {
    const { parent, parent_step: step } = agent;
    const lane = parent === undefined ? "" : agentKey(parent);
    add(steps.length > 0 && step && step !== parent ? stepKey(step) : lane, agentKey(agent.id), agent);
  }

  const rows: Row[] = [];
  const stack = within.get("")?.toReversed() ?? [];
  for (let row = stack.pop(); row; row = stack.pop()) {
    rows.push(row);
    const inside = within.get(row.key) ?? [];
    row.holdsRows = inside.length > 0;
    if (!row.step && collapsed.has(row.agent.id)) continue;
    const isOwnSpan = (next: Row) => Number(next.step?.id === next.agent.id);
    for (const next of inside.sort((a, b) => isOwnSpan(b) - isOwnSpan(a) || startOf(a) - startOf(b)).reverse()) {
      next.depth = row.depth + 1;
      next.agentDepth = row.agentDepth + (next.step ? 0 : 1);
      stack.push(next);
    }
  }
  return rows;
}
