// The events of one session or workflow: read once as previews, then kept whole from the stream.
import { useEffect, useMemo } from "react";
import { Cell, useCell } from "../model/cell";
import { type AgentEvent, parseEvent } from "../model/event";
import { paced } from "../model/pace";
import { eachChunk, isRefusal, item, read } from "./client";
import { type Collection, idIn } from "./run";
import { onNews } from "./stream";

/** A view holds this many events, and this many more each time the user asks. */
const capacityStep = 100_000;
const renderRestMs = 300;
const reloadRestMs = 2000;

export interface OutlineSpec {
  of: Collection;
  id: string;
  tenant: string;
  /** Set when the stream carries several tenants, and so names each event's. */
  shared: boolean;
  type?: string;
  q?: string;
}

interface OutlineState {
  /** By time, then arrival. */
  events: AgentEvent[];
  loading: boolean;
  /** Set when there may be more events than the view holds. */
  full: boolean;
  error?: unknown;
}

export interface Outline extends OutlineState {
  loadMore(): void;
  retry(): void;
}

class Loader {
  readonly state = new Cell<OutlineState>({ events: [], loading: true, full: false });
  capacity = capacityStep;
  reload = () => {};
  private events = new Map<string, AgentEvent>();
  private status: Pick<OutlineState, "loading" | "error"> = { loading: true };
  private publish = () => {};

  constructor(private readonly spec: OutlineSpec) {}

  start(signal: AbortSignal): void {
    this.publish = paced(
      () => {
        const events = [...this.events.values()].sort((a, b) => a.at - b.at);
        this.state.set({ ...this.status, events, full: events.length >= this.capacity });
      },
      renderRestMs,
      signal,
    );
    this.reload = paced(() => this.load(signal), reloadRestMs, signal);
    onNews(({ events, gap }) => {
      const own = events.filter((event) => this.holds(event));
      // Only the server has the whole text to search.
      if (gap || (this.spec.q && own.length > 0)) this.reload();
      if (this.spec.q || own.length === 0 || this.events.size >= this.capacity) return;
      for (const event of own) if (!this.events.has(event.id)) this.events.set(event.id, event);
      this.publish();
    }, signal);
    this.reload();
  }

  private holds(event: AgentEvent): boolean {
    const { of, id, tenant, shared, type } = this.spec;
    return idIn(of, event) === id && (!shared || event.tenant_id === tenant) && (!type || event.type === type);
  }

  private async load(signal: AbortSignal): Promise<void> {
    const { of, type, q } = this.spec;
    const stored = new Map<string, AgentEvent>();
    const known = new Set(this.events.keys());
    const params = { type, q, envelope: q && "true", limit: String(this.capacity) };
    let unfinished = "";
    try {
      const response = await read(item(of, this.spec, "outline", params), signal);
      await eachChunk(response, (text) => {
        const lines = (unfinished + text).split("\n");
        unfinished = lines.pop() ?? "";
        for (const line of lines) {
          const event = parseEvent(line);
          if (!this.events.has(event.id)) this.events.set(event.id, event);
          stored.set(event.id, this.events.get(event.id) ?? event);
        }
        if (lines.length > 0) this.publish();
      });
      // Ties go in the server's order. What it did not send has been removed, or came by the stream meanwhile.
      for (const [id, event] of this.events) {
        if (!stored.has(id) && !known.has(id) && stored.size < this.capacity) stored.set(id, event);
      }
      this.events = stored;
      this.status = { loading: false };
    } catch (error) {
      this.status = { loading: false, error };
      if (!isRefusal(error)) this.reload();
    }
    this.publish();
  }
}

/** Follows the events of a session or workflow. While disabled it reads nothing. */
export function useOutline({ of, id, tenant, shared, type, q }: OutlineSpec, enabled = true): Outline {
  const loader = useMemo(() => new Loader({ of, id, tenant, shared, type, q }), [of, id, tenant, shared, type, q]);
  useEffect(() => {
    if (!enabled) return;
    const mounted = new AbortController();
    loader.start(mounted.signal);
    return () => mounted.abort();
  }, [loader, enabled]);
  const loadMore = () => {
    loader.capacity += capacityStep;
    loader.reload();
  };
  return { ...useCell(loader.state), loadMore, retry: () => loader.reload() };
}
