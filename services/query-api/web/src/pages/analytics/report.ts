// How the four reports read their figures, and the way from a figure to its runs.
import { caughtUp, type Params, type Query, readJson } from "../../api/client";
import { ask, type Question } from "../../api/query";
import { type CoveredRange, dayMs, hourMs, type Range } from "../../model/range";
import { type Choice, runsLink, useChoice } from "../../state/filters";

export const initialRange = "7d";

export interface Group {
  key: string;
}

export interface Bucket {
  /** When it begins, in the reader's zone. */
  bucket: string;
}

export interface Figures {
  up_to_date: boolean;
  covered?: CoveredRange;
}

/** A day or two are drawn by the hour. */
export const stepOf = ({ since = "", until = "" }: Range) =>
  Date.parse(until) - Date.parse(since) < 2.5 * dayMs ? hourMs : dayMs;

export type Reader = ReturnType<typeof readerOf>;

/** Reads under the filters and the range in view. */
export function readerOf(choice: Choice, tenant: string | undefined, signal: AbortSignal) {
  const { filters, since, until, zone, params } = choice;
  const sums = <Row>(question: Question) => ask<Row>({ ...question, filters, since, until, time_zone: zone }, tenant, signal);
  return {
    sums,
    report: <T>(name: string, more?: Params) =>
      readJson<T & Figures>({ path: `analytics/${name}`, params: { ...caughtUp, ...params, ...more } }, signal),
    async groups<Row>(question: Question, field: string): Promise<(Row & Group)[]> {
      const { rows } = await sums<Row & Record<string, unknown>>({ ...question, group_by: [field] });
      return rows.map((row) => ({ ...row, key: String(row[field]) }));
    },
    /** The latest come first. */
    async buckets<Row>(question: Question): Promise<(Row & Bucket)[]> {
      return (await sums<Row & Bucket>({ ...question, bucket: stepOf(choice) === dayMs ? "day" : "hour", order: "desc" })).rows;
    },
  };
}

/** Returns the way to the runs in view that also pass some more filters. */
export function useRunsLink(): (more: Query) => string {
  const { since, until } = useChoice(initialRange);
  return (more) => runsLink({ since, until, ...more });
}
