// The server's reading of a run: its steps and its agents. /openapi.json describes each field.
import { parseTime } from "./format";
import type { Role, Status, Tokens } from "./types";

interface Timed {
  started_at: string;
  duration_ms: number;
}

/** Milliseconds since 1970. */
interface Extent {
  from: number;
  to: number;
}

interface SentStep extends Timed {
  id: string;
  end?: string;
  others?: string[];
  parent?: string;
  agent: string;
  kind: string;
  name?: string;
  first_token_ms?: number;
  status: "open" | "completed" | "failed" | "blocked" | "waiting";
  repeat?: true;
  failure?: { origin: string; message: string; blocked?: true; recovered: boolean };
  usage?: Tokens;
}

interface SentAgent extends Timed {
  id: string;
  session_id: string;
  name: string;
  role?: Role;
  parent?: string;
  parent_step?: string;
  status: Status;
  event_count: number;
  usage?: Tokens;
  failure_count: number;
  first_failure?: string;
  orphan?: true;
  orphan_spans?: number;
  cycle?: true;
}

export type Step = SentStep & Extent;
export type Agent = SentAgent & Extent;

export interface StepsReply {
  version: string;
  event_count: number;
  truncated: boolean;
  whole: boolean;
  removed: string[];
  agents: SentAgent[];
  steps: SentStep[];
}

export interface Run extends Pick<StepsReply, "version" | "event_count" | "truncated"> {
  /** Each comes before those below it. */
  agents: ReadonlyMap<string, Agent>;
  steps: ReadonlyMap<string, Step>;
  /** The step of each event, by the event's id. */
  stepOf: ReadonlyMap<string, Step>;
}

function withExtent<T extends Timed>(item: T): T & Extent {
  const from = parseTime(item.started_at);
  return Object.assign(item, { from, to: from + item.duration_ms });
}

/** Returns the run that a reply describes. `before` is the one whose version it was asked for with. */
export function updateRun(before: Run | undefined, reply: StepsReply): Run {
  const steps = new Map(reply.whole ? [] : before?.steps);
  for (const id of reply.removed) steps.delete(id);
  for (const step of reply.steps) steps.set(step.id, withExtent(step));
  const stepOf = new Map(steps);
  for (const step of steps.values()) {
    if (step.end) stepOf.set(step.end, step);
    for (const id of step.others ?? []) stepOf.set(id, step);
  }
  const agents = new Map(reply.agents.map((agent) => [agent.id, withExtent(agent)]));
  return { version: reply.version, event_count: reply.event_count, truncated: reply.truncated, agents, steps, stepOf };
}

/** The id of the event that says how a step went. */
export const endOf = (step: Step) => step.end ?? step.id;

/** Any other agent is a span, and has that step's id. */
export const isSession = (agent: Agent) => agent.id === agent.session_id;
