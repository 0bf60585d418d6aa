// POST /query, which sums up anything by any fields and by time.
import type { Filters } from "../model/filters";
import type { Range } from "../model/range";
import { request } from "./client";
import { readToken } from "./credentials";

export interface Question extends Range {
  of: string;
  measures: string[];
  group_by?: string[];
  filters?: Filters;
  bucket?: string;
  time_zone?: string;
  order?: "asc" | "desc";
}

export interface Sums<Row> {
  rows: Row[];
  total_rows: number;
  up_to_date: boolean;
}

export async function ask<Row>(question: Question, tenant?: string, signal?: AbortSignal): Promise<Sums<Row>> {
  const init = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(question), signal };
  return (await request({ path: "query", params: { tenant } }, readToken.get(), init)).json();
}
