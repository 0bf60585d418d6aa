import type { Message, ScoreSum, Status, Tokens, WorkflowReading } from "../../model/types";

export interface Conversation {
  conversation_id: string;
  tenant_id: string;
  user_id: string | null;
  name: string | null;
  status: Status;
  input: string | null;
  output: string | null;
  runs: number;
  error_count: number;
  usage?: Tokens;
  scores: ScoreSum[];
  started_at: string;
  updated_at: string;
  truncated?: true;
}

export interface TurnMessage extends Message {
  error?: string;
  step_id?: string;
  agent?: string;
}

export interface Turn extends WorkflowReading {
  number: number;
  messages: TurnMessage[];
  truncated: boolean;
}

export interface Transcript extends Conversation {
  turns: Turn[];
  next_cursor: string | null;
}
