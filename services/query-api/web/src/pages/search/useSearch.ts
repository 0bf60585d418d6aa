import { useInfiniteQuery } from "@tanstack/react-query";
import { useEffect, useMemo } from "react";
import { caughtUp, type Query, read } from "../../api/client";
import { type AgentEvent, toEvent } from "../../model/event";
import { parseExact } from "../../model/json";
import type { Envelope } from "../../model/types";

/** Where a hit is: its field, and its code points within the text around it. */
interface Place {
  field: string;
  start: number;
  end: number;
}

interface Page {
  results: { tenant_id: string; event: Envelope; match: string | null; match_at: Place | null }[];
  next_cursor: string | null;
  partial: boolean;
  scanned: number;
}

export interface Result {
  owner: string;
  event: AgentEvent;
  match?: Place & { text: string };
}

const pageSize = 100;
/** A search that keeps running out of time goes on unasked for this many requests, of about a second each. */
const requestsInRound = 10;

/** Long enough to read a run and come back. */
const keptMs = 600_000;

function toResult({ tenant_id, event, match, match_at }: Page["results"][number]): Result {
  return { owner: tenant_id, event: toEvent(event), match: match_at ? { ...match_at, text: match ?? "" } : undefined };
}

/** A search is made once under each `name`. */
export function useSearch(name: string, filters: Query) {
  const query = useInfiniteQuery({
    queryKey: ["search", name],
    initialPageParam: "",
    staleTime: Infinity,
    gcTime: keptMs,
    queryFn: async ({ pageParam: cursor, signal }) => {
      const params = { ...caughtUp, ...filters, cursor, preview: "true", limit: String(pageSize) };
      return parseExact(await (await read({ path: "search", params }, signal)).text()) as Page;
    },
    getNextPageParam: (page) => page.next_cursor,
  });
  const { data, isFetching, error, fetchNextPage } = query;
  const results = useMemo(() => data?.pages.flatMap((page) => page.results.map(toResult)) ?? [], [data]);
  const partial = data?.pages.at(-1)?.partial ?? false;
  const requests = data?.pages.length ?? 0;
  const goesOn = partial && !isFetching && !error && results.length < pageSize && requests % requestsInRound !== 0;
  // biome-ignore lint/correctness/useExhaustiveDependencies: each page that comes may call for another
  useEffect(() => {
    if (goesOn) void fetchNextPage();
  }, [goesOn, requests, fetchNextPage]);
  return { query, results, partial, scanned: data?.pages.reduce((sum, page) => sum + page.scanned, 0) ?? 0 };
}
