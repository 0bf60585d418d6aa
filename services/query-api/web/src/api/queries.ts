import { hashKey, QueryCache, QueryClient, type UseQueryResult, useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useRef } from "react";
import { type AgentEvent, toEvent } from "../model/event";
import { parseExact } from "../model/json";
import { paced } from "../model/pace";
import type { Envelope } from "../model/types";
import { type Address, isRefusal, item, read, readJson } from "./client";
import { readToken } from "./credentials";
import { type News, onNews } from "./stream";

/** The stream does not tell of a stall or an erasure, so summaries are read again this often. */
export const quietChangeMs = 10_000;
/** A read can fail while the stream stays open, and then no gap follows to repeat it. */
const afterFailureMs = 5000;

const retryInterval = (error: unknown) => Boolean(error) && !isRefusal(error) && afterFailureMs;

export const queries = new QueryClient({
  // What has been erased is no longer shown.
  queryCache: new QueryCache({ onError: (error, query) => isRefusal(error, 404) && query.setState({ data: undefined }) }),
  defaultOptions: {
    queries: {
      retry: (failures, error) => failures < 2 && !isRefusal(error),
      refetchInterval: ({ state }) => retryInterval(state.error),
      networkMode: "always",
      refetchOnWindowFocus: false,
      // It recurses, and a workflow's tree can be thousands deep.
      structuralSharing: false,
      gcTime: 60_000,
    },
  },
});

// What one credential has read is not for the next.
readToken.subscribe(() => queries.clear());

/** Reads all that is on show again. Signing in again would rebuild the page, and lose what is typed in it. */
export const rereadViews = () => queries.invalidateQueries({ predicate: ({ queryKey }) => queryKey[0] !== "whoami" });

/** Makes a change, and then reads all that is on show again. Starting it while it is under way does nothing. */
export function useChange<Result, Input = void>(change: (input: Input) => Promise<Result>) {
  // isPending comes a render late, by when a second key press has been taken.
  const underWay = useRef(false);
  const { mutate, data, error, isPending, reset } = useMutation({
    networkMode: "always",
    mutationFn: change,
    onSettled: async () => {
      await rereadViews();
      underWay.current = false;
    },
  });
  const start = (input: Input) => {
    if (underWay.current) return;
    underWay.current = true;
    mutate(input);
  };
  return { start, data, error, isPending, reset };
}

export const anyEvent = (news: News) => news.events.length > 0;

/** Reads a route, and reads it again after a gap or any news that may change it, at most once in restMs. */
export function useLiveRead<T>(address: Address, changedBy: Matcher, restMs = 1000, pollMs?: Poll<T>): UseQueryResult<T> {
  return useLive(address, (signal) => readJson<T>(address, signal), changedBy, restMs, pollMs);
}

/** Reads a route of which the stream says nothing, at an interval and after a gap. */
export function usePolledRead<T>(address: Address, everyMs: number): UseQueryResult<T> {
  const pollMs = () => everyMs;
  return useLiveRead<T>(address, () => false, everyMs, pollMs);
}

type Matcher = (news: News) => boolean;
/** Says how soon to read again even without news. */
type Poll<T> = (data: T) => number | false;

/** useLiveRead for any way of reading, which is given what it read before. */
export function useLive<T>(
  name: object,
  fetchData: (signal: AbortSignal, before?: T) => Promise<T>,
  changedBy: Matcher,
  restMs: number,
  pollMs?: Poll<T>,
): UseQueryResult<T> {
  const key = hashKey([name]);
  const isChanged = useEffectEvent(changedBy);
  useEffect(() => {
    const mounted = new AbortController();
    const filter = { queryKey: [key] };
    const refresh = paced(
      async () => {
        // A read that is under way began before the news.
        if (queries.isFetching(filter)) await queries.refetchQueries(filter, { cancelRefetch: false });
        await queries.refetchQueries(filter);
      },
      restMs,
      mounted.signal,
    );
    onNews((news) => (news.gap || isChanged(news)) && refresh(), mounted.signal);
    return () => mounted.abort();
  }, [key, restMs]);
  return useQuery<T>({
    queryKey: [key],
    queryFn: ({ signal }) => fetchData(signal, queries.getQueryData([key])),
    refetchInterval: ({ state: { data, error } }) => retryInterval(error) || (data !== undefined && (pollMs?.(data) ?? false)),
  });
}

export interface WholeEvent {
  event: AgentEvent;
  /** The event exactly as it was sent, parsed and as text. */
  sent: Envelope;
  text: string;
}

/** Fetches all of an event, where lists have only a preview. One that has not arrived is fetched when it does. */
export function useWholeEvent(tenant: string, id: string, sessionId?: string): UseQueryResult<WholeEvent> {
  const address = item("stored-events", { id, tenant }, undefined, { session_id: sessionId });
  const fetchEvent = async (signal: AbortSignal) => {
    const text = await (await read(address, signal)).text();
    const sent = parseExact(text) as Envelope;
    return { event: toEvent({ ...sent }), sent, text };
  };
  return useLive(["event", address], fetchEvent, ({ events }) => events.some((event) => event.id === id), 1000);
}
