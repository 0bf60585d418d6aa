// POST /query, which sums up anything by any fields and by time.
import type { Filters } from "../model/filters";
import type { Range } from "../model/range";
import { type Address, caughtUp, readJson } from "./client";

export interface Question extends Range {
  of: string;
  measures: string[];
  group_by?: string[];
  filters?: Filters;
  bucket?: string;
  time_zone?: string;
  order?: "asc" | "desc";
  limit?: number;
  format?: "csv";
}

export interface Sums<Row> {
  rows: Row[];
  truncated: boolean;
  up_to_date: boolean;
}

export const addressOf = (body: Question, tenant?: string): Address => ({ path: "query", params: { ...caughtUp, tenant }, body });

export function ask<Row>(question: Question, tenant?: string, signal?: AbortSignal): Promise<Sums<Row>> {
  return readJson(addressOf(question, tenant), signal);
}
