import { formatCount } from "../../model/format";
import type { Range } from "../../model/range";
import { go } from "../../state/router";
import { Chart } from "../../ui/Chart";
import { type Asked, formatOf } from "./question";
import { bucketMs, linkToRuns, measureOf, nameOf, type Row } from "./rows";

const [mostGroups, mostBars] = [6, 3000];

/** Draws each measure over time. With fields, it draws the first measure for the groups in which that is highest. */
export function Trends({ asked, rows, range }: { asked: Asked; rows: Row[]; range: Range }) {
  const { source, measures, fields, bucket = "" } = asked;
  const step = bucketMs[bucket];
  if (!step) return null;
  const startOf = (row: Row) => Date.parse(String(row.bucket));
  const last = Math.max(...rows.map(startOf));
  const first = Math.min(...rows.map(startOf), Date.parse(range.since ?? "") || last);
  // It rounds, since a day need not last 24 hours.
  const count = Math.min(mostBars, Math.round((last - first) / step) + 1);
  const start = last - (count - 1) * step;

  const titleOf = (measure: string) => source.measures[measure] ?? measure;
  const total = (some: Row[]) => some.reduce((sum, row) => sum + (measureOf(row, measures[0]) ?? 0), 0);
  const groups = [...Map.groupBy(rows, (row) => fields.map((field) => nameOf(row, field)).join(", "))];
  const charts =
    fields.length === 0
      ? measures.map((measure) => ({ title: titleOf(measure), measure, rows }))
      : groups
          .toSorted(([, a], [, b]) => total(b) - total(a))
          .slice(0, mostGroups)
          .map(([name, some]) => ({ title: `${titleOf(measures[0])}: ${name}`, measure: measures[0], rows: some }));
  return (
    <div className="cards">
      {charts.map(({ title, measure, rows: some }) => {
        const bars = new Map(some.map((row) => [Math.round((startOf(row) - start) / step), row]));
        const values = Array.from({ length: count }, (_, bar) => measureOf(bars.get(bar) ?? {}, measure) ?? 0);
        const format = formatOf(measure);
        const pick = (bar: number) => {
          const row = bars.get(bar);
          const link = row && linkToRuns(row, asked, range);
          if (link) go(link);
        };
        return (
          <Chart
            key={title}
            title={title}
            tone={/^(fail|error)/.test(measure) ? "failure" : "model"}
            series={{ start, step, values }}
            format={format === formatCount ? undefined : format}
            onPick={pick}
          />
        );
      })}
    </div>
  );
}
