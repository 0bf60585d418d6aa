// How each score has moved from one release to the next.

import { useLive } from "../../api/queries";
import { ask, type Question } from "../../api/query";
import type { Choice } from "../../state/filters";
import { useScope } from "../../state/scope";

export interface Trend {
  name: string;
  count: number;
  /** The newest comes first, and last the scores without a release. */
  releases: InRelease[];
}

export interface InRelease {
  release: string | null;
  count: number;
  mean: number | null;
  /** The mean less that of the release before. */
  change?: number;
  categories: { label: string; count: number }[];
}

type Sum = { name: string; release: string | null; count: number; mean: number | null };
type Category = { name: string; release: string | null; label: string | null; count: number };
type Hour = { release: string | null; bucket: string };

const mostRows = 10_000;
const pollMs = 30_000;
const byName = new Intl.Collator(undefined, { numeric: true });

export function useTrends({ filters, since, until }: Choice) {
  const { tenant } = useScope();
  const fetchTrends = async (signal: AbortSignal) => {
    const rowsOf = async <Row>(question: Question) =>
      (await ask<Row>({ since, until, limit: mostRows, ...question }, tenant, signal)).rows;
    const [sums, categories, hours] = await Promise.all([
      rowsOf<Sum>({ of: "scores", filters, group_by: ["name", "release"], measures: ["count", "mean"] }),
      rowsOf<Category>({ of: "scores", filters, group_by: ["name", "release", "label"], measures: ["count"] }),
      // A release may be named by a hash, so its age goes by its first run.
      rowsOf<Hour>({ of: "workflows", group_by: ["release"], measures: ["count"], bucket: "hour", order: "desc" }),
    ]);
    return toTrends(sums, categories, new Map(hours.map(({ release, bucket }) => [release, Date.parse(bucket)])));
  };
  return useLive(
    ["trends", filters, since, until, tenant],
    fetchTrends,
    () => false,
    pollMs,
    () => pollMs,
  );
}

function toTrends(sums: Sum[], categories: Category[], began: Map<string | null, number>): Trend[] {
  const start = ({ release }: Sum) => (release === null ? -1 : (began.get(release) ?? 0));
  const newestFirst = sums.toSorted((a, b) => start(b) - start(a) || byName.compare(b.release ?? "", a.release ?? ""));
  const keyOf = ({ name, release }: Sum | Category) => JSON.stringify([name, release]);
  const categoriesOf = Map.groupBy(categories, keyOf);
  const trends = Array.from(
    Map.groupBy(newestFirst, ({ name }) => name),
    ([name, rows]) => ({
      name,
      count: rows.reduce((total, { count }) => total + count, 0),
      releases: rows.map((row, i) => {
        const before = rows[i + 1];
        return {
          ...row,
          change: before?.release && before.mean !== null && row.mean !== null ? row.mean - before.mean : undefined,
          categories: (categoriesOf.get(keyOf(row)) ?? []).flatMap(({ label, count }) => (label ? { label, count } : [])),
        };
      }),
    }),
  );
  return trends.sort((a, b) => b.count - a.count || byName.compare(a.name, b.name));
}
