// The shapes of the API's replies; /openapi.json describes each field.
import type { JsonObject } from "./json";

export const eventTypes = [
  "task.created",
  "task.updated",
  "task.completed",
  "task.failed",
  "tool.called",
  "tool.result",
  "memory.read",
  "memory.write",
  "handoff.started",
  "handoff.completed",
  "policy.blocked",
  "error.raised",
] as const;
export type EventType = (typeof eventTypes)[number];

export const statuses = ["running", "stalled", "waiting", "completed", "failed"] as const;
export type Status = (typeof statuses)[number];

export const roles = ["orchestrator", "subagent", "standalone"] as const;
export type Role = (typeof roles)[number];

/** An event, or the preview of one. */
export interface Envelope {
  id: string;
  time: string;
  type: EventType;
  source: string;
  session_id: string;
  trace_id: string;
  parent_session_id?: string | null;
  causation_id?: string | null;
  schema?: string | null;
  subject?: string | null;
  payload: JsonObject;
  extensions?: JsonObject | null;
}

export interface Tokens {
  calls: number;
  input_tokens: number;
  output_tokens: number;
  total_tokens: number;
  cache_read_tokens?: number;
  cache_write_tokens?: number;
  reasoning_tokens?: number;
  /** Without the unpriced calls. */
  cost_usd: number | null;
  unpriced_calls: number;
}

/** Milliseconds. */
export interface Latency {
  count: number;
  p50: number;
  p95: number;
  p99: number;
  max: number;
}

export interface Summary {
  tenant_id: string;
  trace_id: string;
  source: string;
  status: Status;
  event_count: number;
  error_count: number;
  started_at: string;
  updated_at: string;
  /** Lists leave it out. */
  usage?: Tokens;
}

export interface Session extends Summary {
  session_id: string;
  parent_session_id: string | null;
  agent_role: Role | null;
}

export interface Workflow extends Summary {
  session_count: number;
}

export interface WorkflowReading extends Workflow {
  name: string | null;
  input: string | null;
  output: string | null;
  failure: string | null;
  duration_ms: number;
  agent_count: number;
  conversation_id: string | null;
  user_id: string | null;
  environment: string | null;
  release: string | null;
  tags: string[];
  resumed_by?: string;
  scores?: ScoreSum[];
}

/** The scores of one name. `value` is their mean, or null if all are categories. */
export interface ScoreSum {
  name: string;
  count: number;
  value: number | null;
  categories?: Record<string, number>;
}

export interface ToolCall {
  id?: string;
  name: string;
  arguments: string;
}

export interface Message {
  role: string;
  text: string;
  thinking?: string;
  images?: string[];
  tool_calls?: ToolCall[];
  tool_call_id?: string;
  tool_name?: string;
}

export interface Call {
  usage?: Tokens;
  counted: boolean;
  messages: { input: Message[]; output: Message[] };
  traceback?: string;
}

export interface Tenant {
  tenant_id: string;
  event_count: number;
  session_count: number;
  workflow_count: number;
}

export interface Hour {
  hour: string;
  counts: Partial<Record<EventType, number>>;
  failures?: number;
}

export interface Lag {
  seconds: number | null;
  events?: number;
}

export interface Rejection {
  id: string;
  ts: string;
  event_id: string | null;
  event_type: string | null;
  session_id: string | null;
  tenant_id: string;
  reason: string;
  detail: string | null;
  errors: string[] | null;
}
