// What the server makes of one session or workflow.
import type { UseQueryResult } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { parseTime } from "../model/format";
import { type Run, type StepsReply, updateRun } from "../model/run";
import type { Call, Envelope, Summary } from "../model/types";
import { item, type Ref, readJson } from "./client";
import { quietChangeMs, useLive, useLiveRead } from "./queries";
import { announceGap, type News } from "./stream";

export type Collection = "sessions" | "workflows";

const restMs = 500;

export const idIn = (of: Collection, event: Envelope) => (of === "sessions" ? event.session_id : event.trace_id);

/** Matches the news that has an event of one session or workflow. */
export const newsOf = (of: Collection, id: string) => (news: News) => news.events.some((event) => idIn(of, event) === id);

/** Follows a summary. A large run costs more to read, so it is asked less often for what the stream does not tell. */
export function useSummary<T extends Summary>(of: Collection, ref: Ref): UseQueryResult<T> {
  const pollMs = (summary: T) => Math.max(quietChangeMs, summary.event_count);
  return useLiveRead<T>(item(of, ref), newsOf(of, ref.id), restMs, pollMs);
}

/** Has every view read again when a summary shows a change that no event caused: a stall, or events that were removed. */
export function useQuietChanges({ status, event_count, started_at }: Summary): void {
  const last = useRef({ status, event_count, started_at });
  useEffect(() => {
    const before = last.current;
    last.current = { status, event_count, started_at };
    const shrank = event_count < before.event_count || parseTime(started_at) > parseTime(before.started_at);
    if (shrank || (status !== before.status && event_count === before.event_count)) announceGap();
  }, [status, event_count, started_at]);
}

/** Follows the steps and agents. After the first read, the server sends only the steps that have changed. */
export function useRun(of: Collection, ref: Ref): UseQueryResult<Run> {
  return useLive<Run>(
    ["run", of, ref],
    async (signal, before) =>
      updateRun(before, await readJson<StepsReply>(item(of, ref, "steps", { after: before?.version }), signal)),
    newsOf(of, ref.id),
    restMs,
  );
}

/** Follows what is known of one event beyond its own JSON, which its log records add to. */
export function useCall(tenant: string, event: Pick<Envelope, "id" | "session_id" | "trace_id">): UseQueryResult<Call> {
  return useLiveRead<Call>(
    item("workflows", { id: event.trace_id, tenant }, "calls/-", { event_id: event.id, session_id: event.session_id }),
    ({ events }) => events.some((arrived) => arrived.causation_id === event.id),
  );
}
