import { ChartColumn } from "lucide-react";
import type { ReactNode } from "react";
import { anyEvent, useLive } from "../../api/queries";
import type { FilterName } from "../../model/filters";
import type { Tone } from "../../model/tone";
import { useChoice } from "../../state/filters";
import { useScope } from "../../state/scope";
import { ShareBar } from "../../ui/badges";
import { Covered } from "../../ui/Covered";
import { type Column, SortedTable } from "../../ui/SortedTable";
import { Answer, Behind, Empty } from "../../ui/states";
import { type Figures, type Group, initialRange, type Reader, readerOf, useRunsLink } from "./report";

const restMs = 5000;

interface ReportProps<T> {
  name: string;
  read: (reader: Reader) => Promise<T>;
  /** Names what it is about, if there is none of that. */
  lacks: (report: T) => string | false;
  children: (report: T) => ReactNode;
}

/** Reads a report and shows it. */
export function Report<T extends Figures>({ name, read, lacks, children }: ReportProps<T>) {
  const choice = useChoice(initialRange);
  const { tenant } = useScope();
  const query = useLive(["report", name, choice.params], (signal) => read(readerOf(choice, tenant, signal)), anyEvent, restMs);
  const where = Object.keys(choice.filters).length > 0 ? "match in this time" : "in this time";
  return (
    <Answer to={query}>
      {(report) => (
        <>
          {lacks(report) ? <Empty icon={ChartColumn} title={`No ${lacks(report)} ${where}`} /> : children(report)}
          <Covered covered={report.covered} asked={choice} />
          {!report.up_to_date && <Behind />}
        </>
      )}
    </Answer>
  );
}

export const firstRows = 10;

/** How the breakdowns of a report show a group. */
export interface Measures<T> {
  tone: Tone;
  columns: Column<T>[];
  /** The title of the column that rows are sorted by at first, and that the bars stand for. */
  main: string;
}

/** A column of figures that sorts. */
export function figure<T>(title: string, sortBy: (row: T) => number | null, cell: (row: T) => ReactNode): Column<T> {
  return { title, figure: true, sortBy, cell };
}

export function barColumn<T>(rows: T[], { tone, columns, main }: Measures<T>): Column<T> {
  const lengthOf = (row: T) => Number(columns.find(({ title }) => title === main)?.sortBy?.(row) ?? 0);
  const longest = Math.max(...rows.map(lengthOf)) || 1;
  return {
    title: `${main}, relative`,
    minor: true,
    className: "share",
    cell: (row) => (
      <div data-tone={tone}>
        <ShareBar share={lengthOf(row) / longest} />
      </div>
    ),
  };
}

interface BreakdownProps<T> extends Measures<T> {
  /** What a row is, such as "Model". */
  noun: string;
  /** The filter that chooses a row's runs. */
  filter: FilterName;
  groups: T[];
  nameOf?: (key: string) => string;
}

/** Groups as bars with their figures. Each leads to its runs. */
export function Breakdown<T extends Group>({ noun, filter, groups, nameOf = String, ...measures }: BreakdownProps<T>) {
  const runsWith = useRunsLink();
  if (groups.length === 0) return null;
  const title = `By ${noun.toLowerCase()}`;
  const name: Column<T> = {
    title: noun,
    sortBy: ({ key }) => nameOf(key),
    cell: ({ key }) => (
      <a href={runsWith({ [filter]: key })} title={key}>
        {nameOf(key)}
      </a>
    ),
  };
  return (
    <div className="card breakdown">
      <h2>{title}</h2>
      <SortedTable
        label={title}
        name={`by-${filter}`}
        rows={groups}
        keyOf={({ key }) => key}
        initial={measures.main}
        firstRows={firstRows}
        columns={[name, barColumn(groups, measures), ...measures.columns]}
      />
    </div>
  );
}
