import { useMutation } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import { type Query, readJson } from "./client";
import { anyEvent, quietChangeMs, useLiveRead } from "./queries";

export const pageSize = 100;

export type ListPath = "sessions" | "workflows" | "conversations";

type Page<T> = { next_cursor: string | null } & Partial<Record<ListPath, T[]>>;

export interface Shown<T> {
  /** The first page that the rows were last brought up to date with. */
  head?: Page<T>;
  rows: T[];
  cursor: string | null;
  /** Rows that would appear if the list were not held. */
  waiting: number;
  outdated: boolean;
}

/**
 * Follows a list. While it is held, its rows are updated where they
 * stand, and none is added or moved. Give its component a new key when the parameters change.
 * It begins with the rows in `kept`, and leaves its own there.
 */
export function useLiveList<T>(
  path: ListPath,
  params: Query,
  keyOf: (row: T) => string,
  held: boolean,
  kept: { value?: Shown<T> },
) {
  // Without an event, a row can only leave a list or change its status.
  const pollMs = (page: Page<T>) => Boolean(page[path]?.length || params.status) && quietChangeMs;
  const head = useLiveRead<Page<T>>({ path, params: { ...params, limit: String(pageSize) } }, anyEvent, 1000, pollMs);
  const inHead = useMemo(() => new Set(head.data?.[path]?.map(keyOf)), [head.data, path, keyOf]);
  const [shown, setShown] = useState<Shown<T>>(kept.value ?? { rows: [], cursor: null, waiting: 0, outdated: false });
  useEffect(() => {
    kept.value = shown;
  }, [kept, shown]);
  const restart = () => {
    const page = head.data;
    setShown({ head: page, rows: page?.[path] ?? [], cursor: page?.next_cursor ?? null, waiting: 0, outdated: false });
  };

  if (head.data !== shown.head && held && shown.rows.length > 0) {
    const fresh = new Map(head.data?.[path]?.map((row) => [keyOf(row), row]));
    const rows = shown.rows.map((row) => {
      const update = fresh.get(keyOf(row));
      fresh.delete(keyOf(row));
      return update ?? row;
    });
    setShown({ ...shown, head: head.data, rows, waiting: fresh.size, outdated: true });
  } else if (head.data !== shown.head || (shown.outdated && !held)) {
    restart();
  }

  const more = useMutation({
    networkMode: "always",
    mutationFn: (cursor: string) => readJson<Page<T>>({ path, params: { ...params, limit: String(pageSize), cursor } }),
    onSuccess: (page, cursor) =>
      setShown((now) => {
        if (now.cursor !== cursor) return now;
        const known = new Set(now.rows.map(keyOf));
        const added = page[path]?.filter((row) => !known.has(keyOf(row))) ?? [];
        return { ...now, rows: [...now.rows, ...added], cursor: page.next_cursor };
      }),
  });
  const loadMore = () => {
    if (shown.cursor && !more.isPending) more.mutate(shown.cursor);
  };

  return {
    head,
    /** The keys of the rows that are kept up to date. */
    inHead,
    rows: shown.rows,
    waiting: shown.waiting,
    hasMore: shown.cursor !== null,
    moreError: more.error,
    loadMore,
    restart,
  };
}
