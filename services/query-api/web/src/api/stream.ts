// The tab's one connection to /stream, and what it tells the views.
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { Cell } from "../model/cell";
import { type AgentEvent, parseEvent } from "../model/event";
import { paced, pause } from "../model/pace";
import type { Lag } from "../model/types";
import { eachChunk, isRefusal, request } from "./client";

/** What has happened since the last delivery. After a gap, anything may have. */
export interface News {
  events: AgentEvent[];
  rejected: boolean;
  gap: boolean;
}

/** "interrupted" is connected to a server that has lost its own feed. */
export type Connection = "connecting" | "live" | "interrupted" | "reconnecting";

export const connection = new Cell<Connection>("connecting");
export const lag = new Cell<Lag | undefined>(undefined);
/** A shorter lag is the pipeline's ordinary work. */
export const noticeableLagSeconds = 5;

const deliveryMs = 200;
/** Views wait this long for the stream, so that they need not read twice. */
const headStartMs = 500;
/** The server reports the lag every 5 s, so a longer silence is a dead connection. */
const silenceMs = 16_000;
const longestRetryMs = 8000;

const listeners = new Set<(news: News) => void>();

/** Calls listener with all news until the signal aborts. */
export function onNews(listener: (news: News) => void, signal: AbortSignal): void {
  listeners.add(listener);
  signal.addEventListener("abort", () => listeners.delete(listener));
}

/** Tells the views that something has changed of which the stream says nothing. */
export function announceGap(): void {
  for (const listener of listeners) listener({ events: [], rejected: false, gap: true });
}

/** Keeps a stream open until the signal aborts, or the credential is refused. */
export async function follow(token: string, tenant: string | undefined, signal: AbortSignal, onRefused: () => void) {
  let news: News = { events: [], rejected: false, gap: false };
  let retryMs = 250;
  const deliver = paced(
    () => {
      const delivered = news;
      news = { events: [], rejected: false, gap: false };
      for (const listener of listeners) listener(delivered);
    },
    deliveryMs,
    signal,
  );

  const onEvent = ({ event, data }: EventSourceMessage) => {
    switch (event) {
      case "connected":
        news.gap ||= connection.get() !== "connecting";
        connection.set("live");
        retryMs = 250;
        break;
      case "event.received":
        news.events.push(parseEvent(data));
        break;
      case "rejection.received":
        news.rejected = true;
        break;
      case "stream.gap":
        news.gap = true;
        connection.set(JSON.parse(data).reason === "feed_down" ? "interrupted" : "live");
        break;
      case "ingest.lag":
        lag.set(JSON.parse(data));
        return;
    }
    deliver();
  };

  void pause(headStartMs, signal).then(() => {
    if (!signal.aborted && connection.get() === "connecting") connection.set("reconnecting");
  });
  signal.addEventListener("abort", () => connection.set("connecting"));
  while (!signal.aborted) {
    while (document.hidden && !signal.aborted) await pause(250, signal);
    try {
      await listen(token, tenant, signal, onEvent);
    } catch (error) {
      if (isRefusal(error, 401) || isRefusal(error, 403)) onRefused();
    }
    if (signal.aborted) return;
    connection.set("reconnecting");
    lag.set(undefined);
    await pause(retryMs * (0.5 + Math.random()), signal);
    retryMs = Math.min(2 * retryMs, longestRetryMs);
  }
}

/** Reads one connection to its end. A hidden tab hangs up, as a browser has only six connections for all tabs. */
async function listen(token: string, tenant: string | undefined, signal: AbortSignal, onEvent: (m: EventSourceMessage) => void) {
  const attempt = new AbortController();
  const hangUp = () => attempt.abort();
  let watchdog = setTimeout(hangUp, silenceMs);
  document.addEventListener("visibilitychange", () => document.hidden && hangUp(), { signal: attempt.signal });
  addEventListener("offline", hangUp, { signal: attempt.signal });
  try {
    const address = { path: "stream", params: { tenant, preview: "true", lag: "true" } };
    const parser = createParser({ onEvent });
    await eachChunk(await request(address, token, { signal: AbortSignal.any([signal, attempt.signal]) }), (text) => {
      clearTimeout(watchdog);
      watchdog = setTimeout(hangUp, silenceMs);
      parser.feed(text);
    });
  } finally {
    clearTimeout(watchdog);
    hangUp();
  }
}
