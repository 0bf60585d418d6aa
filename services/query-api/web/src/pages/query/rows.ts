// The rows of an answer: their names, their time, and the way to their runs.
import type { Query } from "../../api/client";
import { type FilterName, filterNames } from "../../model/filters";
import { agentName } from "../../model/format";
import { dayMs, hourMs, midnight, type Range } from "../../model/range";
import { runsLink, withFilter } from "../../state/filters";
import { linkTo } from "../../state/router";
import type { Asked } from "./question";

export type Row = Record<string, string | number | null>;

export function measureOf(row: Row, measure: string): number | null {
  const value = row[measure];
  return typeof value === "number" ? value : null;
}

export function nameOf(row: Row, field: string): string {
  const value = row[field === "failure" ? "failure_message" : field] ?? "(none)";
  return field === "agent" ? agentName(String(value)) : String(value);
}

/** The usual length of each bucket that can be drawn. Months differ too much. */
export const bucketMs: Record<string, number> = { "15m": hourMs / 4, hour: hourMs, day: dayMs, week: 7 * dayMs };

export function timeOf(row: Row, bucket: string): Range {
  const start = new Date(String(row.bucket));
  const days = { day: 1, week: 7, month: new Date(start.getFullYear(), start.getMonth() + 1, 0).getDate() }[bucket];
  const length = bucketMs[bucket];
  const end = days ? midnight(start, days) : length ? new Date(start.getTime() + length) : undefined;
  return { since: start.toJSON(), until: end?.toJSON() };
}

function overlap(part: Range, whole: Range): Range {
  const ends = (side: keyof Range) => [part[side], whole[side]].flatMap((text) => (text ? new Date(text).toJSON() : [])).sort();
  return { since: ends("since").at(-1), until: ends("until")[0] };
}

function filterOf(of: string, field: string): FilterName | undefined {
  // These are a step's or a score's own.
  if (of !== "workflows" && (field === "name" || field === "status")) return undefined;
  return filterNames.find((name) => name === field.replace(/^workflow_/, ""));
}

/** There is no link for a row that lacks a value, since no filter asks for that. */
export function linkToRuns(row: Row, { of, fields, bucket }: Asked, range: Range): string | undefined {
  if (row.trace_id) return linkTo("workflows", { id: String(row.trace_id) });
  const more: Query = of === "blocks" ? { blocked: "true" } : {};
  for (const field of fields) {
    const filter = filterOf(of, field);
    if (filter && row[field] === null) return undefined;
    if (filter) Object.assign(more, withFilter(filter, String(row[field])));
  }
  if (of !== "scores") return runsLink({ ...more, ...overlap(bucket ? timeOf(row, bucket) : {}, range) });
  // A run may be scored long after it ended.
  const score = row.name && withFilter("score", row.label ? `${row.name}=${row.label}` : String(row.name));
  return runsLink({ ...more, ...(score || {}), since: "", until: "", range: "all" });
}
