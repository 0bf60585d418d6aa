import { caughtUp, type Query, readJson } from "./client";
import { editRequest } from "./identity";
import { quietChangeMs, usePolledRead } from "./queries";

export interface Score {
  id: string;
  tenant_id: string;
  trace_id: string | null;
  step_id: string | null;
  conversation_id: string | null;
  name: string;
  value: number | boolean | string;
  category: string | null;
  comment: string | null;
  time: string;
  author: string;
  author_kind: "person" | "owner" | "api_key" | "admin_token";
}

const listOf = (params: Query) => ({ path: "scores", params: { ...caughtUp, ...params } });

/** Follows the newest scores. The stream does not tell of them. */
export function useScores(params: Query) {
  return usePolledRead<{ scores: Score[]; next_cursor: string | null }>(listOf(params), quietChangeMs);
}

/** Returns once the score is stored, so that reads which wait for nothing show it. */
export async function giveScore(
  tenant: string,
  score: Pick<Score, "id" | "trace_id" | "name" | "value" | "comment">,
): Promise<void> {
  await editRequest({ path: "scores" }, tenant, { method: "POST", body: JSON.stringify(score) });
  await readJson(listOf({ tenant, limit: "1" }));
}
