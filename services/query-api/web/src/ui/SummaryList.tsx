import { ArrowUp } from "lucide-react";
import { type ComponentType, type ReactNode, useEffect, useState } from "react";
import { caughtUp, isRefusal, type Params, type Query } from "../api/client";
import { type ListPath, pageSize, type Shown, useLiveList } from "../api/liveList";
import { type Collection, useSummary } from "../api/run";
import { useCell } from "../model/cell";
import type { Summary } from "../model/types";
import { useChoice } from "../state/filters";
import { usePlace } from "../state/places";
import { go, linkWith, useRoute } from "../state/router";
import { narrowWindow } from "../state/window";
import { FilterBar, NoMatch } from "./FilterBar";
import { FirstEvent } from "./FirstEvent";
import { Outdated, Pending } from "./states";
import { useListScroll, VirtualList } from "./VirtualList";

type Row = Pick<Summary, "tenant_id" | "status">;

/** What tells the lists of sessions, workflows and conversations apart. */
export interface ListKind<T> {
  path: ListPath;
  title: string;
  idOf: (row: T) => string;
  keyOf: (row: T) => string;
  rowClass: string;
  rowHeights: { wide: number; narrow: number };
  Head: ComponentType;
  Cells: ComponentType<{ row: T; removed?: boolean }>;
  /** What it shows while there are none at all, if sending a first event would not do. */
  None?: ComponentType;
}

interface Props<T> {
  kind: ListKind<T>;
  /** The list's own parameters, beside the shared filters. */
  own: Params;
  /** Set while the list stands beside one of its items. */
  compact?: boolean;
  /** Further controls. */
  children?: ReactNode;
}

export function SummaryList<T extends Row>({ kind, own, compact, children }: Props<T>) {
  const { params, since, narrowed } = useChoice();
  // A run that began before the range and went on is in the reports of that range, so it is listed too.
  const overlap = kind.path === "workflows" && { since: undefined, active_since: since };
  const query = { ...(narrowed && caughtUp), ...params, ...overlap, ...own };
  const place = JSON.stringify(query);
  return (
    <div className="summary-list" data-compact={compact}>
      <FilterBar title={kind.title}>{children}</FilterBar>
      <Rows key={place} place={place} kind={kind} compact={compact} query={query} narrowed={narrowed || Boolean(own.role)} />
    </div>
  );
}

interface RowsProps<T> extends Pick<Props<T>, "kind" | "compact"> {
  query: Query;
  place: string;
  narrowed: boolean;
}

function Rows<T extends Row>({ kind, compact, query, place, narrowed }: RowsProps<T>) {
  const { params } = useRoute();
  const narrow = useCell(narrowWindow);
  const [restarts, setRestarts] = useState(0);
  const scroll = useListScroll(kind.title, place);
  const [scrolled, setScrolled] = useState(Boolean(scroll.value));
  const [pointedAt, setPointedAt] = useState(false);
  const [focused, setFocused] = useState(false);
  const kept = usePlace<Shown<T>>("rows", place);
  const list = useLiveList(kind.path, query, kind.keyOf, scrolled || pointedAt || focused, kept);
  const { head, rows } = list;
  const { None = FirstEvent } = kind;

  if (rows.length === 0) {
    if (!head.data) return <Pending error={head.error} retry={head.refetch} />;
    const nothing = narrowed ? <NoMatch what={kind.path} own={["role"]} /> : !compact && <None />;
    return (
      <>
        {nothing}
        <Outdated error={head.error} retry={head.refetch} />
      </>
    );
  }

  const linkOf = (row: T) => linkWith({ id: kind.idOf(row), owner: row.tenant_id, event: "", type: "", q: "" });
  const selected = rows.findIndex((row) => kind.idOf(row) === params.id && (params.owner ?? row.tenant_id) === row.tenant_id);
  const showNewest = () => {
    list.restart();
    scroll.value = 0;
    setRestarts(restarts + 1);
    setScrolled(false);
    setFocused(false);
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only notices that the user is reading
    <div
      className="summary-rows"
      onPointerEnter={() => setPointedAt(true)}
      onPointerLeave={() => setPointedAt(false)}
      onFocus={(e) => setFocused(e.target.matches(":focus-visible"))}
      onBlur={() => setFocused(false)}
    >
      <kind.Head />
      {list.waiting > 0 && (
        <button type="button" className="button primary news" onClick={showNewest}>
          <ArrowUp /> {list.waiting === head.data?.[kind.path]?.length ? "Show the newest" : `${list.waiting} new`}
        </button>
      )}
      <VirtualList
        key={`${restarts} ${compact}`}
        label={kind.title}
        rows={rows}
        keyOf={kind.keyOf}
        rowHeight={kind.rowHeights[compact || narrow ? "narrow" : "wide"]}
        place={place}
        selected={selected}
        onSelect={compact ? (row) => go(linkOf(row), "replace") : undefined}
        onScrolled={setScrolled}
        onNearEnd={list.loadMore}
      >
        {(row, index) => (
          <a className={kind.rowClass} href={linkOf(row)} aria-current={index === selected ? "true" : undefined}>
            {!list.inHead.has(kind.keyOf(row)) && (index < pageSize || row.status === "running") ? (
              <FollowedCells kind={kind} row={row} />
            ) : (
              <kind.Cells row={row} />
            )}
          </a>
        )}
      </VirtualList>
      <Outdated error={head.error ?? list.moreError} retry={head.error ? head.refetch : list.loadMore} />
    </div>
  );
}

interface CellsProps<T> {
  kind: ListKind<T>;
  row: T;
}

/** A row that is only scrolled past is not worth a read. */
const followAfterMs = 500;

/** Keeps a row up to date that the first page does not have, as when it has left the filter while the list was held. */
function FollowedCells<T extends Row>(props: CellsProps<T>) {
  const [stayed, setStayed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setStayed(true), followAfterMs);
    return () => clearTimeout(timer);
  }, []);
  // A conversation cannot be read without its transcript.
  const { path } = props.kind;
  return stayed && path !== "conversations" ? <ReadCells {...props} of={path} /> : <props.kind.Cells row={props.row} />;
}

function ReadCells<T extends Row>({ kind, row, of }: CellsProps<T> & { of: Collection }) {
  const { data, error } = useSummary<T & Summary>(of, { id: kind.idOf(row), tenant: row.tenant_id });
  return <kind.Cells row={data ?? row} removed={isRefusal(error, 404)} />;
}
