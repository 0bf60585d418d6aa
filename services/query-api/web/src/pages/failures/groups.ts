// Groups of failures, as GET /failures has them.
import { hashKey } from "@tanstack/react-query";
import { caughtUp, type Params, readJson } from "../../api/client";
import { editRequest } from "../../api/identity";
import { usePagedRead } from "../../api/pagedRead";
import { anyEvent, quietChangeMs, useLiveRead } from "../../api/queries";
import type { CoveredRange } from "../../model/range";
import type { Status } from "../../model/types";
import { useChoice } from "../../state/filters";
import { usePlace } from "../../state/places";
import { route } from "../../state/router";

export type FailureKind = "error" | "loop" | "block";
export type FailureMark = "open" | "resolved" | "ignored";
export type FailureState = FailureMark | "returned";

export interface FailureExample {
  trace_id: string;
  started_at: string;
  status: Status;
  input?: string;
  user_id?: string;
  release?: string;
  event_id?: string;
  error?: string;
}

export interface FailureGroup {
  id: string;
  tenant_id: string;
  kind: FailureKind;
  agent: string;
  step: string;
  type: string;
  message: string;
  count: number;
  runs: number;
  users: number;
  recovered: number;
  failed_runs: number;
  trend: { start: string; step_seconds: number; counts: number[] };
  releases: { release: string; count: number }[];
  examples: FailureExample[];
  covered?: CoveredRange;
  first_seen: string;
  last_seen: string;
  began_in?: string;
  state: FailureState;
  marked_at?: string;
  marked_by?: string;
  returned_at?: string;
  returned_in?: string;
}

export interface FailureList {
  failures: FailureGroup[];
  next_cursor: string | null;
  states: Record<FailureState | "all", number>;
  up_to_date: boolean;
}

const restMs = 3000;

export const keyOf = (group: FailureGroup) => `${group.tenant_id}\0${group.id}`;

/** Reads as many pages as have been asked for as one list, since a new failure can move a group between them. */
export function useFailures(own: Params) {
  const params = { ...useChoice().params, ...caughtUp, ...own };
  const wanted = usePlace<number>("failures", hashKey([params]));
  const rowsOf = (list: FailureList) => list.failures;
  return usePagedRead({ path: "failures", params }, { rowsOf, keyOf, wanted, restMs, pollMs: quietChangeMs });
}

const pathOf = (id: string) => `failures/${encodeURIComponent(id)}`;

export function useFailure(id: string, owner?: string) {
  const params = { ...useChoice().params, ...caughtUp, ...(owner && { tenant: owner }) };
  return useLiveRead<FailureGroup>({ path: pathOf(id), params }, anyEvent, restMs, () => quietChangeMs);
}

export function markFailure({ id, tenant_id }: FailureGroup, state: FailureMark): Promise<Response> {
  return editRequest({ path: pathOf(id) }, tenant_id, { method: "PATCH", body: JSON.stringify({ state }) });
}

/** Reports whether a group of errors is open. */
export async function hasFailures(): Promise<boolean> {
  const params = { limit: "1", tenant: route.get().params.tenant };
  return (await readJson<FailureList>({ path: "failures", params })).failures.length > 0;
}
