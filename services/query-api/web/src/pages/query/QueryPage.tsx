import { anyEvent, useLiveRead } from "../../api/queries";
import { addressOf, type Question, type Sums } from "../../api/query";
import { formatCount } from "../../model/format";
import { describeRange, type Range } from "../../model/range";
import { useChoice } from "../../state/filters";
import { linkWith } from "../../state/router";
import { useScope } from "../../state/scope";
import { DownloadButton } from "../../ui/DownloadButton";
import { FilterBar, NoMatch } from "../../ui/FilterBar";
import { type Column, SortedTable } from "../../ui/SortedTable";
import { Answer, Behind } from "../../ui/states";
import { barColumn, figure } from "../analytics/parts";
import { Builder } from "./Builder";
import { type Asked, buckets, fieldTitle, formatOf, initialRange, useAsked } from "./question";
import { linkToRuns, measureOf, nameOf, type Row, timeOf } from "./rows";
import { Trends } from "./Trends";

const examples = {
  "What costs most?": { of: "steps", measure: ["cost_usd", "calls"], by: "model" },
  "Who spends most?": { measure: ["cost_usd", "count"], by: "user_id" },
  "Which release fails?": { measure: ["failure_rate", "count"], by: "release" },
  "Which tool is slow?": { of: "steps", measure: ["duration_ms_p95", "count", "failure_rate"], by: "tool" },
  "How did each day go?": { measure: ["count", "failure_rate", "cost_usd"], bucket: "day" },
};

const restMs = 10_000;

export default function QueryPage() {
  const asked = useAsked();
  const { filters, since, until, zone } = useChoice(initialRange);
  const { of, measures, fields, bucket } = asked;
  // If there are too many rows, the latest or the highest are kept.
  const question: Question = { of, measures, group_by: fields, bucket, order: "desc", filters, since, until, time_zone: zone };
  const { tenant } = useScope();
  const answer = useLiveRead<Sums<Row>>(addressOf(question, tenant), anyEvent, restMs);
  return (
    <div className="page">
      <FilterBar title="Query" range={initialRange} />
      <Builder asked={asked} />
      <nav className="query-examples" aria-label="Examples">
        {Object.entries(examples).map(([title, example]) => (
          <a key={title} href={linkWith({ of: "", by: "", bucket: "", sorted: "", ...example })}>
            {title}
          </a>
        ))}
      </nav>
      <Answer to={answer}>
        {({ rows, truncated, up_to_date }) =>
          rows.length === 0 ? (
            <NoMatch what={asked.source.title.toLowerCase()} />
          ) : (
            <>
              <Trends asked={asked} rows={rows} range={{ since, until }} />
              <div className="card breakdown">
                <header>
                  <h2>{asked.source.title}</h2>
                  <DownloadButton address={addressOf({ ...question, format: "csv", limit: 10_000 }, tenant)}>CSV</DownloadButton>
                </header>
                <Rows asked={asked} rows={rows} range={{ since, until }} />
                {truncated && (
                  <p className="muted">
                    These are the {bucket ? "latest" : "highest"} {formatCount(rows.length)} rows.
                  </p>
                )}
                {!up_to_date && <Behind />}
              </div>
            </>
          )
        }
      </Answer>
    </div>
  );
}

function Rows({ asked, rows, range }: { asked: Asked; rows: Row[]; range: Range }) {
  const { source, measures, fields, bucket } = asked;
  const linked = (title: string, textOf: (row: Row) => string, sortBy = textOf): Column<Row> => ({
    title,
    sortBy,
    cell: (row) => (
      <a href={linkToRuns(row, asked, range)} title={textOf(row)}>
        {textOf(row)}
      </a>
    ),
  });
  const keys = fields.map((field) => linked(fieldTitle(field), (row) => nameOf(row, field)));
  if (bucket) {
    const start = (row: Row) => timeOf(row, bucket).since ?? "";
    keys.push(linked(buckets[bucket] ?? "Time", (row) => describeRange(timeOf(row, bucket)), start));
  }
  if (keys.length === 0) keys.push(linked("Time", () => describeRange(range)));
  const titleOf = (measure: string) => source.measures[measure] ?? measure;
  const columns = measures.map((measure) =>
    figure<Row>(
      titleOf(measure),
      (row) => measureOf(row, measure),
      (row) => (row[measure] === null ? "–" : formatOf(measure)(Number(row[measure]))),
    ),
  );
  const main = titleOf(measures[0]);
  return (
    <SortedTable
      label="Answer"
      name="sorted"
      rows={rows}
      keyOf={(row) => JSON.stringify([row.bucket, ...fields.map((field) => row[field])])}
      initial={bucket ? undefined : main}
      firstRows={50}
      columns={[...keys, barColumn(rows, { tone: "model", columns, main }), ...columns]}
    />
  );
}
