import { useInfiniteQuery } from "@tanstack/react-query";
import { useEffect, useMemo } from "react";
import { caughtUp, type Params, read } from "../../api/client";
import { type AgentEvent, toEvent } from "../../model/event";
import { parseExact } from "../../model/json";
import type { Envelope } from "../../model/types";

interface Page {
  results: { tenant_id: string; event: Envelope }[];
  next_cursor: string | null;
  partial: boolean;
  scanned: number;
}

export interface Result {
  owner: string;
  event: AgentEvent;
}

const pageSize = 100;
/** A search that keeps running out of time goes on unasked for this many requests, of about a second each. */
const requestsInRound = 10;

export function useSearch(filters: Params) {
  const query = useInfiniteQuery({
    queryKey: ["search", filters],
    initialPageParam: "",
    gcTime: 0,
    queryFn: async ({ pageParam: cursor, signal }) => {
      const params = { ...caughtUp, ...filters, cursor, preview: "true", limit: String(pageSize) };
      return parseExact(await (await read({ path: "search", params }, signal)).text()) as Page;
    },
    getNextPageParam: (page) => page.next_cursor,
  });
  const { data, isFetching, error, fetchNextPage } = query;
  const results = useMemo(
    () => data?.pages.flatMap((page) => page.results.map((r): Result => ({ owner: r.tenant_id, event: toEvent(r.event) }))) ?? [],
    [data],
  );
  const partial = data?.pages.at(-1)?.partial ?? false;
  const requests = data?.pages.length ?? 0;
  const goesOn = partial && !isFetching && !error && results.length < pageSize && requests % requestsInRound !== 0;
  // biome-ignore lint/correctness/useExhaustiveDependencies: each page that comes may call for another
  useEffect(() => {
    if (goesOn) void fetchNextPage();
  }, [goesOn, requests, fetchNextPage]);
  return { query, results, partial, scanned: data?.pages.reduce((sum, page) => sum + page.scanned, 0) ?? 0 };
}
