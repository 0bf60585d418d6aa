import type { ScoreSum } from "../../model/types";

export interface User {
  user_id: string;
  tenant_id: string;
  runs: number;
  failed_runs: number;
  error_count: number;
  total_tokens: number;
  cost_usd: number | null;
  first_seen: string;
  last_seen: string;
  scores?: ScoreSum[];
}
