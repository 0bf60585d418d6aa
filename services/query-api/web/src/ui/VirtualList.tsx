import { useVirtualizer, type VirtualItem } from "@tanstack/react-virtual";
import { type KeyboardEvent, type ReactNode, useCallback, useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import { usePlace } from "../state/places";

interface Props<T> {
  label: string;
  rows: T[];
  /** It must be the same function at every render. */
  keyOf: (row: T) => string;
  rowHeight: number;
  /** Set if rows may grow past rowHeight. */
  measured?: boolean;
  children: (row: T, index: number) => ReactNode;
  /** The row to keep in view when the selection changes, or -1. */
  selected?: number;
  /** Called for the arrow keys, j and k, Home and End. */
  onSelect?: (row: T) => void;
  onScrolled?: (scrolled: boolean) => void;
  onNearEnd?: () => void;
  /** Says what it lists. With it, the list is where it was left when the reader comes back. */
  place?: string;
  /** Drawn over the rows from first to last. */
  overlay?: (first: number, last: number) => ReactNode;
}

/** Holds how far a list was scrolled. */
export const useListScroll = (label: string, place = "") => usePlace<number>(`scroll of ${label}`, place);

/** A list that draws only the rows in view, and keeps them still when others arrive above. */
export function VirtualList<T>(props: Props<T>) {
  const { rows, keyOf, rowHeight, selected = -1 } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const place = useListScroll(props.label, props.place);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    getItemKey: useCallback((index: number) => keyOf(rows[index] as T), [rows, keyOf]),
    initialOffset: place.value,
    overscan: 6,
    useFlushSync: false,
  });
  const items = virtualizer.getVirtualItems();
  const last = items.at(-1)?.index ?? -1;

  const anchor = useRef<{ rows: T[]; items: VirtualItem[] }>({ rows, items });
  useLayoutEffect(() => {
    const element = scroller.current;
    const before = anchor.current;
    anchor.current = { rows, items };
    if (!element || before.rows === rows || (element.scrollTop === 0 && selected < 0)) return;
    const top = before.items.find((item) => item.end > element.scrollTop);
    const now = top && virtualizer.measurementsCache[rows.findIndex((row) => keyOf(row) === top.key)];
    if (now && now.start !== top.start) element.scrollTop += now.start - top.start;
  });

  const selectedKey = selected < 0 ? undefined : keyOf(rows[selected] as T);
  // The row that was last pointed at, and whether the reader has left the list where it was put.
  const pointed = useRef<string>(undefined);
  const following = useRef(false);
  const reveal = useEffectEvent(() => {
    following.current = pointed.current !== String(selected);
    pointed.current = undefined;
    const { startIndex = 0, endIndex = 0 } = virtualizer.range ?? {};
    // A row that was clicked stays under the pointer, even if it grows.
    if (selected > startIndex && selected < endIndex) return;
    virtualizer.scrollToIndex(selected, { align: selected < startIndex - 1 || selected > endIndex + 1 ? "center" : "auto" });
  });
  useEffect(() => {
    if (selectedKey !== undefined) reveal();
  }, [selectedKey]);

  // A row that opens when it is selected goes on growing as its parts arrive.
  const grown = props.measured ? items.find((item) => item.index === selected) : undefined;
  const [grownIndex, grownPlace] = [grown?.index, grown && `${grown.start} ${grown.end}`];
  useEffect(() => {
    if (grownPlace === undefined || !following.current) return;
    scroller.current?.querySelector(`li[data-index="${grownIndex}"]`)?.scrollIntoView({ block: "nearest" });
  }, [grownIndex, grownPlace]);
  const letGo = () => {
    following.current = false;
  };

  const nearEnd = useEffectEvent(() => props.onNearEnd?.());
  useEffect(() => {
    if (last >= 0 && last >= rows.length - 20) nearEnd();
  }, [last, rows.length]);

  const onKeyDown = (e: KeyboardEvent) => {
    letGo();
    const [down, up] = [selected + 1, Math.max(selected - 1, 0)];
    const index = { ArrowDown: down, j: down, ArrowUp: up, k: up, Home: 0, End: rows.length - 1 }[e.key];
    const row = rows[index ?? -1];
    if (!row || !props.onSelect || e.ctrlKey || e.metaKey || e.altKey) return;
    e.preventDefault();
    // The row that has the focus may be about to scroll out of existence.
    scroller.current?.focus();
    props.onSelect(row);
  };

  return (
    <section
      ref={scroller}
      className="virtual"
      aria-label={props.label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take the keyboard
      tabIndex={0}
      onKeyDown={onKeyDown}
      onWheel={letGo}
      onPointerDown={(e) => {
        letGo();
        pointed.current = (e.target as Element).closest<HTMLElement>("li[data-index]")?.dataset.index;
      }}
      onScroll={({ currentTarget: { scrollTop } }) => {
        if (props.place !== undefined) place.value = scrollTop;
        props.onScrolled?.(scrollTop > 0);
      }}
    >
      <div style={{ height: virtualizer.getTotalSize() }}>
        <ul>
          {items.map(({ key, index, start }) => (
            <li
              key={key}
              ref={props.measured ? virtualizer.measureElement : undefined}
              data-index={index}
              aria-posinset={index + 1}
              aria-setsize={rows.length}
              style={{ top: start, height: props.measured ? undefined : rowHeight }}
            >
              {props.children(rows[index] as T, index)}
            </li>
          ))}
        </ul>
        {props.overlay?.(items[0]?.index ?? 0, last)}
      </div>
    </section>
  );
}
