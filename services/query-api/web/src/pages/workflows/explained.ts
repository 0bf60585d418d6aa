// The shape of a run's explanation; /openapi.json describes each field.
import type { EventType, Status } from "../../model/types";

export interface Mention {
  id: string;
  type: EventType;
  session_id: string;
  agent: string;
  kind?: string;
  name?: string;
  error?: string;
}

export interface ListedFailure extends Mention {
  blocked?: true;
  recovered: boolean;
}

export interface Cause extends ListedFailure {
  chain: (Mention & { skipped?: number })[];
  cycle?: boolean;
}

export interface Explained {
  status: Status;
  summary: string;
  duration_ms: number;
  failure: Cause | null;
  failures: ListedFailure[];
  failure_count: number;
  block_count: number;
  critical_path: { steps: (Mention & { own_ms: number })[]; step_count: number; idle_ms: number };
  loops: (Mention & { count: number; failures: number; total_ms: number })[];
  loop_count: number;
  unanswered: Mention[];
  unanswered_count: number;
  truncated: boolean;
}
