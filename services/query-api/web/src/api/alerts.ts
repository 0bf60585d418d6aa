import type { Filters } from "../model/filters";
import { request } from "./client";
import { readToken } from "./credentials";
import { editRequest } from "./identity";

export const limitNames = ["above", "below", "above_usual", "below_usual"] as const;
export type LimitName = (typeof limitNames)[number];

export interface Rule extends Partial<Record<LimitName, number>> {
  name?: string;
  query?: { of: string; measures: [string]; filters?: Filters; only?: Record<string, string> };
  failures?: { kind: string; filters?: Filters };
  window?: string;
  for?: string;
  min_count?: number;
  webhook_ids?: string[];
  enabled?: boolean;
}

export interface Alert extends Rule {
  id: string;
  tenant_id: string;
  description: string;
  state: "ok" | "pending" | "firing" | "disabled";
  state_since: string;
  checked_at?: string;
  reading?: string;
  problem?: string;
  updated_at: string;
}

export interface Notice {
  type: "alert.fired" | "alert.cleared";
  time: string;
  message: string;
  failure_id?: string;
}

export interface Preview {
  description: string;
  step_seconds: number;
  fired: number;
  notices: Notice[];
  points: { time: string; value: number | null }[];
}

/** Calls /alerts, or what `below` names under it. */
export function changeAlerts(tenant: string, method: string, below: string[], body?: Rule): Promise<Response> {
  return editRequest({ path: ["alerts", ...below].join("/") }, tenant, { method, body: JSON.stringify(body) });
}

export async function previewAlert(tenant: string, rule: Rule, signal: AbortSignal): Promise<Preview> {
  const init = { method: "POST", body: JSON.stringify(rule), signal };
  return (await request({ path: "alerts/preview", params: { tenant } }, readToken.get(), init)).json();
}
