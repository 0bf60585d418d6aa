// A report's figures by the day, or by the hour, of the reader's zone.
import { useMemo } from "react";
import type { Query } from "../../api/client";
import { dayMs, describeRange, midnight, type Range } from "../../model/range";
import type { Tone } from "../../model/tone";
import { useChoice } from "../../state/filters";
import { go } from "../../state/router";
import { Chart } from "../../ui/Chart";
import { SortedTable } from "../../ui/SortedTable";
import { barColumn, firstRows, type Measures } from "./parts";
import { type Bucket, initialRange, stepOf, useRunsLink } from "./report";

const mostBars = 1000;

/** The part of a bucket that is within a range. */
function partOf({ bucket }: Bucket, within: Range): Range {
  const [start, step] = [new Date(bucket), stepOf(within)];
  const end = step === dayMs ? midnight(start, 1) : new Date(start.getTime() + step);
  return {
    since: start < new Date(within.since ?? 0) ? within.since : start.toJSON(),
    until: within.until && end > new Date(within.until) ? within.until : end.toJSON(),
  };
}

/** Gives each day or hour of a range its bucket, if it has one. An open range goes from the first bucket to today. */
function barsOf<T extends Bucket>(buckets: T[], range: Range) {
  const step = stepOf(range);
  const begin = new Date(range.since ?? buckets.at(-1)?.bucket ?? Date.now());
  const first = step === dayMs ? midnight(begin).getTime() : begin.setMinutes(0, 0, 0);
  const last = range.until ? new Date(Date.parse(range.until) - 1) : new Date();
  // A day need not last 24 hours.
  const placeOf = (time: Date) =>
    Math.round(((step === dayMs ? midnight(time).getTime() : time.setMinutes(0, 0, 0)) - first) / step);
  const count = Math.max(1, placeOf(last) + 1);
  const skipped = Math.max(0, count - mostBars);
  const byPlace = new Map(buckets.map((row) => [placeOf(new Date(row.bucket)), row]));
  return {
    step,
    start: first + skipped * step,
    bars: Array.from({ length: count - skipped }, (_, i) => byPlace.get(skipped + i)),
  };
}

interface Props<T> {
  /** What is drawn, such as "Cost". */
  noun: string;
  tone: Tone;
  buckets: T[];
  /** It must be the same function at every render. */
  measure: (row: T) => number | null;
  format?: (value: number) => string;
  /** What the runs behind a bar have in common, beside the filters in view. */
  runs?: Query;
}

/** A click on a bar leads to its runs. */
export function OverTime<T extends Bucket>({ noun, buckets, measure, runs, ...chart }: Props<T>) {
  const range = useChoice(initialRange);
  const runsWith = useRunsLink();
  const { start, step, bars } = useMemo(() => barsOf(buckets, range), [buckets, range]);
  const values = useMemo(() => bars.map((row) => (row && measure(row)) ?? 0), [bars, measure]);
  const pick = (bar: number) => bars[bar] && go(runsWith({ ...runs, ...partOf(bars[bar], range) }));
  return (
    <Chart {...chart} title={`${noun} by ${step === dayMs ? "day" : "hour"}`} series={{ start, step, values }} onPick={pick} />
  );
}

export function ByDay<T extends Bucket>({ buckets, ...measures }: Measures<T> & { buckets: T[] }) {
  const range = useChoice(initialRange);
  const runsWith = useRunsLink();
  if (stepOf(range) !== dayMs) return null;
  const link = (row: T) => <a href={runsWith({ ...partOf(row, range) })}>{describeRange(partOf(row, range))}</a>;
  return (
    <div className="card breakdown">
      <h2>By day</h2>
      <SortedTable
        label="By day"
        name="by-day"
        rows={buckets}
        keyOf={({ bucket }) => bucket}
        firstRows={firstRows}
        columns={[
          { title: "Day", sortBy: ({ bucket }) => bucket, cell: link },
          barColumn(buckets, measures),
          ...measures.columns,
        ]}
      />
    </div>
  );
}
