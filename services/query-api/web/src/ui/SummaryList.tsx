import { ArrowUp, SearchX, X } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { caughtUp, isRefusal, type Params } from "../api/client";
import { pageSize, useLiveList } from "../api/liveList";
import { useSummary } from "../api/run";
import { agentName, formatCount, plural, sourceOf } from "../model/format";
import { type Summary, statuses } from "../model/types";
import { go, linkWith, useRoute } from "../state/router";
import { useScope } from "../state/scope";
import { Age, durationOf, StatusBadge } from "./badges";
import { SelectFilter, TextFilter } from "./controls";
import { FirstEvent } from "./FirstEvent";
import { Empty, Failure, Loading, Outdated } from "./states";
import { VirtualList } from "./VirtualList";

/** What tells the list of sessions from that of workflows. */
export interface ListKind<T> {
  path: "sessions" | "workflows";
  title: string;
  idTitle: string;
  idOf: (row: T) => string;
  keyOf: (row: T) => string;
  /** The titles of the API's filters that come by links from other pages, by name. */
  linkedFilters?: Record<string, string>;
  column: { title: string; cell: (row: T) => ReactNode };
}

interface Props<T> {
  kind: ListKind<T>;
  /** Set while the list stands beside one of its items. */
  compact?: boolean;
  /** Further filters. */
  children?: ReactNode;
}

export function SummaryList<T extends Summary>({ kind, compact, children }: Props<T>) {
  const { params } = useRoute();
  const { status, role, source } = params;
  const linked = Object.entries(kind.linkedFilters ?? {}).filter(([name]) => params[name]);
  const filters = {
    ...(linked.length > 0 && caughtUp),
    ...Object.fromEntries(linked.map(([name]) => [name, params[name]])),
    status,
    ...(kind.path === "sessions" && { role }),
    source: sourceOf(source),
  };
  return (
    <div className="summary-list" data-compact={compact}>
      <div className="toolbar">
        <h1>{kind.title}</h1>
        {linked.map(([name, title]) => (
          <a key={name} className="chip" href={linkWith({ [name]: "" })} title="Remove this filter">
            {title} <strong className="cut">{params[name]}</strong> <X />
          </a>
        ))}
        <TextFilter name="source" label="Source" placeholder="Agent or source" />
        <SelectFilter name="status" label="Status" any="Any status" options={statuses} />
        {children}
      </div>
      <Rows key={JSON.stringify(filters)} kind={kind} compact={compact} filters={filters} />
    </div>
  );
}

function Rows<T extends Summary>({ kind, compact, filters }: Props<T> & { filters: Params }) {
  const { params } = useRoute();
  const { tenant } = useScope();
  const [scrolled, setScrolled] = useState(false);
  const [pointedAt, setPointedAt] = useState(false);
  const [focused, setFocused] = useState(false);
  const [restarts, setRestarts] = useState(0);
  const list = useLiveList(kind.path, { ...filters, tenant }, kind.keyOf, scrolled || pointedAt || focused);
  const { head, rows } = list;

  if (!head.data) return head.error ? <Failure error={head.error} retry={head.refetch} /> : <Loading />;
  if (rows.length === 0 && !Object.values(filters).some(Boolean)) return compact ? null : <FirstEvent />;
  if (rows.length === 0) {
    return (
      <Empty icon={SearchX} title={`No ${kind.path} match`}>
        {filters.source && <p>The source must be exactly {filters.source}.</p>}
        <a href={linkWith(Object.fromEntries(Object.keys(filters).map((name) => [name, ""])))}>Clear the filters</a>
      </Empty>
    );
  }

  const linkOf = (row: T) => linkWith({ id: kind.idOf(row), owner: row.tenant_id, event: "", type: "", q: "" });
  const selected = rows.findIndex((row) => kind.idOf(row) === params.id && (params.owner ?? row.tenant_id) === row.tenant_id);
  const showNewest = () => {
    list.restart();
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
      <div className="summary-row table-head" aria-hidden>
        <span>Status</span>
        <span>Agent</span>
        <span>{kind.idTitle}</span>
        <span>{kind.column.title}</span>
        <span className="number">Events</span>
        <span className="number">Errors</span>
        <span className="number">Duration</span>
        <span className="number">Last event</span>
      </div>
      {list.waiting > 0 && (
        <button type="button" className="button primary news" onClick={showNewest}>
          <ArrowUp /> {list.waiting === head.data[kind.path]?.length ? "Show the newest" : `${list.waiting} new`}
        </button>
      )}
      <VirtualList
        key={`${restarts} ${compact}`}
        label={kind.title}
        rows={rows}
        keyOf={kind.keyOf}
        rowHeight={compact ? 56 : 44}
        selected={selected}
        onSelect={compact ? (row) => go(linkOf(row), "replace") : undefined}
        onScrolled={setScrolled}
        onNearEnd={list.loadMore}
      >
        {(row, index) => (
          <a className="summary-row" href={linkOf(row)} aria-current={index === selected ? "true" : undefined}>
            {!list.inHead.has(kind.keyOf(row)) && (index < pageSize || row.status === "running") ? (
              <FollowedCells kind={kind} row={row} />
            ) : (
              <Cells kind={kind} row={row} />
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
  removed?: boolean;
}

/** A row that is only scrolled past is not worth a read. */
const followAfterMs = 500;

/** Keeps a row up to date that the first page does not have, as when it has left the filter while the list was held. */
function FollowedCells<T extends Summary>(props: CellsProps<T>) {
  const [stayed, setStayed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setStayed(true), followAfterMs);
    return () => clearTimeout(timer);
  }, []);
  return stayed ? <ReadCells {...props} /> : <Cells {...props} />;
}

function ReadCells<T extends Summary>({ kind, row }: CellsProps<T>) {
  const { data, error } = useSummary<T>(kind.path, { id: kind.idOf(row), tenant: row.tenant_id });
  return <Cells kind={kind} row={data ?? row} removed={isRefusal(error, 404)} />;
}

function Cells<T extends Summary>({ kind, row, removed }: CellsProps<T>) {
  const { several } = useScope();
  return (
    <>
      <span data-cell="status">{removed ? <span className="tag">removed</span> : <StatusBadge status={row.status} />}</span>
      <span data-cell="agent" className="cut" title={row.source}>
        <strong>{agentName(row.source)}</strong> {several && <span className="muted">{row.tenant_id}</span>}
      </span>
      <span data-cell="id" className="cut mono muted">
        {kind.idOf(row)}
      </span>
      <span>{kind.column.cell(row)}</span>
      <span className="number" title={plural(row.event_count, "event")}>
        {formatCount(row.event_count)}
      </span>
      <span className={row.error_count ? "number problem" : "number muted"} title={plural(row.error_count, "error")}>
        {row.error_count ? formatCount(row.error_count) : "–"}
      </span>
      <span className="number">{durationOf(row)}</span>
      <span data-cell="age" className="number muted">
        <Age time={row.updated_at} />
      </span>
    </>
  );
}
