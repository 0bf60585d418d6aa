import { ArrowDown, ArrowUp } from "lucide-react";
import type { ReactNode } from "react";
import { formatCount } from "../model/format";
import { go, linkWith, useRoute } from "../state/router";

export interface Column<T> {
  title: string;
  cell: (row: T) => ReactNode;
  /** Set for figures, which stand on the right and sort from the highest down. */
  figure?: boolean;
  /** Set if it may be left out where there is little room. */
  minor?: boolean;
  className?: string;
  /** What it sorts by. Rows without a value come last. */
  sortBy?: (row: T) => number | string | null | undefined;
  /** In place of sortBy, the server's name for its order. */
  sort?: string;
}

interface Props<T> {
  label: string;
  /** The address keeps the order under this name. */
  name: string;
  rows: T[];
  keyOf: (row: T) => string;
  /** The first gives way, so that the others stay in view. Those that are false are left out. */
  columns: (Column<T> | false)[];
  /** The title of the column that it is sorted by at first. */
  initial?: string;
  /** Rows past these wait behind a button. */
  firstRows?: number;
}

const collator = new Intl.Collator(undefined, { numeric: true });

function sorted<T>(rows: T[], sortBy: NonNullable<Column<T>["sortBy"]>, descending: boolean): T[] {
  return rows.toSorted((one, other) => {
    const [a, b] = [sortBy(one) ?? undefined, sortBy(other) ?? undefined];
    if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
    const order = typeof a === "number" && typeof b === "number" ? a - b : collator.compare(String(a), String(b));
    return descending ? -order : order;
  });
}

/** The heading of a column that sorts. */
export function SortButton(props: { direction?: "ascending" | "descending"; href: string; children: ReactNode }) {
  return (
    <button type="button" className="sort" aria-pressed={Boolean(props.direction)} onClick={() => go(props.href, "replace")}>
      {props.children}
      {props.direction === "ascending" ? <ArrowUp /> : <ArrowDown />}
    </button>
  );
}

export function SortedTable<T>({ label, name, rows, keyOf, columns: given, initial, firstRows = Infinity }: Props<T>) {
  const { params } = useRoute();
  const columns = given.filter((column) => column !== false);
  const orderOf = (column: Column<T>) => column.sort ?? column.title;
  // A "-" in front turns the column's usual order round.
  const turned = params[name]?.startsWith("-") ?? false;
  const chosen =
    columns.find((column) => orderOf(column) === params[name]?.slice(Number(turned))) ??
    columns.find(({ title }) => title === initial);
  const descending = Boolean(chosen?.figure || chosen?.sort) !== turned;
  const ordered = chosen?.sortBy ? sorted(rows, chosen.sortBy, descending) : rows;
  const all = params[`${name}-rows`] === "all";
  const classOf = ({ figure, minor, className }: Column<T>) =>
    [figure && "number", minor && "minor", className].filter(Boolean).join(" ");

  const heading = (column: Column<T>) => {
    const direction = column === chosen ? (descending ? "descending" : "ascending") : undefined;
    const turn = direction && column.sortBy && !turned ? "-" : "";
    return (
      <th key={column.title} className={classOf(column)} aria-sort={direction}>
        {column.sortBy || column.sort ? (
          <SortButton direction={direction} href={linkWith({ [name]: turn + orderOf(column) })}>
            {column.title}
          </SortButton>
        ) : (
          column.title
        )}
      </th>
    );
  };
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take the keyboard */}
      <section className="table sorted" aria-label={label} tabIndex={0}>
        <table>
          <thead>
            <tr>{columns.map(heading)}</tr>
          </thead>
          <tbody>
            {(all ? ordered : ordered.slice(0, firstRows)).map((row) => (
              <tr key={keyOf(row)}>
                {columns.map((column) => (
                  <td key={column.title} className={classOf(column)}>
                    {column.cell(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </section>
      {rows.length > firstRows && (
        <button type="button" className="link" onClick={() => go(linkWith({ [`${name}-rows`]: all ? "" : "all" }), "replace")}>
          {all ? "Show fewer" : `Show all ${formatCount(rows.length)}`}
        </button>
      )}
    </>
  );
}
