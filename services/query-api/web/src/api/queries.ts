import { hashKey, QueryClient, type UseQueryResult, useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useRef } from "react";
import { type AgentEvent, toEvent } from "../model/event";
import { parseExact } from "../model/json";
import { paced } from "../model/pace";
import type { Envelope } from "../model/types";
import { type Address, isRefusal, item, type Ref, read, readJson } from "./client";
import { readToken } from "./credentials";
import { type News, onNews } from "./stream";

export const queries = new QueryClient({
  defaultOptions: {
    queries: {
      retry: (failures, error) => failures < 2 && !isRefusal(error),
      networkMode: "always",
      refetchOnWindowFocus: false,
      // It recurses, and a tree of agents can be thousands deep.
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
export function useLiveRead<T>(address: Address, changedBy: (news: News) => boolean, restMs = 1000): UseQueryResult<T> {
  const key = hashKey([address]);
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
  return useQuery({ queryKey: [key], queryFn: ({ signal }) => readJson<T>(address, signal) });
}

export interface WholeEvent {
  event: AgentEvent;
  /** The event exactly as it was sent, parsed and as text. */
  sent: Envelope;
  text: string;
}

/** Fetches all of an event, where lists have only a preview. */
export function useWholeEvent(ref: Ref): UseQueryResult<WholeEvent> {
  return useQuery({
    queryKey: ["event", ref.tenant, ref.id],
    staleTime: Number.POSITIVE_INFINITY,
    queryFn: async ({ signal }) => {
      const text = await (await read(item("stored-events", ref), signal)).text();
      const sent = parseExact(text) as Envelope;
      return { event: toEvent({ ...sent }), sent, text };
    },
  });
}
