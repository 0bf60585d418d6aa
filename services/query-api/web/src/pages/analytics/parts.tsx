import { ChartColumn } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { formatCount } from "../../model/format";
import type { Tone } from "../../model/tone";
import { go } from "../../state/router";
import { ShareBar } from "../../ui/badges";
import { Chart, dayMs } from "../../ui/Chart";
import { Answer, Empty } from "../../ui/states";
import { figures, Table } from "../../ui/Table";
import { type Group, runsLink, useReport, useWindow } from "./report";

/** Reads a report and shows it. `lacks` names what it is about, if there is none of that. */
export function Report<T>({
  name,
  lacks,
  children,
}: {
  name: string;
  lacks: (report: T) => string | false;
  children: (report: T) => ReactNode;
}) {
  return (
    <Answer to={useReport<T>(name)}>
      {(report) => (
        <>
          {lacks(report) ? <Empty icon={ChartColumn} title={`No ${lacks(report)} in this time`} /> : children(report)}
          {!report.up_to_date && (
            <p className="muted" role="status">
              The latest events are not in these figures yet.
            </p>
          )}
        </>
      )}
    </Answer>
  );
}

const firstRows = 8;

/** How the breakdowns of a report show a group. */
export interface Measures<T> {
  tone: Tone;
  /** The heading of the bars, and what their length stands for. */
  bar: [title: string, measure: (group: T) => number];
  columns: Record<string, (group: T) => ReactNode>;
}

interface BreakdownProps<T> extends Measures<T> {
  /** What a row is, such as "Model". */
  noun: string;
  title?: string;
  groups: T[];
  nameOf?: (key: string) => string;
}

/** Groups as bars with their figures. Each leads to its runs. */
export function Breakdown<T extends Group>({
  noun,
  title = `By ${noun.toLowerCase()}`,
  groups,
  tone,
  bar: [barTitle, measure],
  columns,
  nameOf = String,
}: BreakdownProps<T>) {
  const [all, setAll] = useState(false);
  if (groups.length === 0) return null;
  const most = Math.max(...groups.map(measure)) || 1;
  return (
    <div className="card breakdown">
      <h2>{title}</h2>
      <Table label={title} columns={[noun, barTitle, ...figures(...Object.keys(columns))]}>
        {(all ? groups : groups.slice(0, firstRows)).map((group) => (
          <tr key={group.href + group.key}>
            <td>
              <a href={runsLink(group.href)} title={group.key}>
                {nameOf(group.key)}
              </a>
            </td>
            <td className="share" data-tone={tone}>
              <ShareBar share={measure(group) / most} />
            </td>
            {Object.entries(columns).map(([name, cell]) => (
              <td key={name} className="number">
                {cell(group)}
              </td>
            ))}
          </tr>
        ))}
      </Table>
      {groups.length > firstRows && (
        <button type="button" className="link" onClick={() => setAll(!all)}>
          {all ? "Show fewer" : `Show all ${formatCount(groups.length)}`}
        </button>
      )}
    </div>
  );
}

interface DailyProps<T> {
  title: string;
  figure: string;
  tone: Tone;
  days: T[];
  /** It must be the same function at every render. */
  measure: (day: T) => number;
  format?: (value: number) => string;
}

/** A bar for each day of the window. A click on one leads to that day's runs. */
export function Daily<T extends { date: string; href: string }>({ days, measure, ...chart }: DailyProps<T>) {
  const { start, days: length } = useWindow();
  const bars = useMemo(
    () => Array.from({ length }, (_, i) => days.find((day) => Date.parse(day.date) === start + i * dayMs)),
    [days, start, length],
  );
  const values = useMemo(() => bars.map((day) => (day ? measure(day) : 0)), [bars, measure]);
  const pick = (bar: number) => bars[bar] && go(runsLink(bars[bar].href));
  return <Chart {...chart} series={{ start, step: dayMs, values }} onPick={pick} />;
}

/** Days as the rows of a breakdown, latest first. */
export const asGroups = <T extends { date: string }>(days: T[]) => days.map((day) => ({ ...day, key: day.date })).reverse();
