// What a piece of text names: a run, a session, an event, or a value of a filter. Each is offered only if it exists.
import { useQuery } from "@tanstack/react-query";
import type { FilterName } from "../model/filters";
import type { Envelope } from "../model/types";
import { type Address, isRefusal, item, readJson } from "./client";

/** `owner` is left out where several tenants have the id. */
export type Finding =
  | { kind: "workflow" | "session"; id: string; owner?: string }
  | { kind: "event"; id: string; trace: string; owner?: string }
  | { kind: "filter"; name: FilterName; value: string; owner: string };

/** The list whose rows a source is looked for in, since that filter goes by each row's own. */
export type Rows = "sessions" | "workflows";

const probed: FilterName[] = ["conversation_id", "user_id", "agent", "name", "model", "tool", "release", "environment", "tag"];

/** The tenant in view, or else all of them if the reader sees all. */
interface Within {
  tenant?: string;
  shared: boolean;
  tenants: string[];
}

/** An event is looked for in one tenant at a time, and only where no more than this many are in view. */
const maxOwners = 5;

async function lookUp(text: string, { tenant, shared, tenants }: Within, rows: Rows, signal: AbortSignal): Promise<Finding[]> {
  const ask = <T>(address: Address, found: (reply: T) => Finding[], ofSeveral: Finding[] = []) =>
    readJson<T>(address, signal).then(found, (error) => {
      if (!isRefusal(error)) throw error;
      return error.body.tenants ? ofSeveral : [];
    });
  const byId = (kind: "workflow" | "session") =>
    ask<{ tenant_id: string }>(item(`${kind}s`, { id: text, tenant }), (reply) => [{ kind, id: text, owner: reply.tenant_id }], [
      { kind, id: text },
    ]);
  const byFilter = (name: FilterName, value: string, path: Rows = "workflows") =>
    ask<Record<Rows, { tenant_id: string }[]>>({ path, params: { [name]: value, tenant, limit: "1" } }, (reply) =>
      reply[path].map((row) => ({ kind: "filter", name, value, owner: row.tenant_id })),
    );

  const findings = await Promise.all([
    byId("workflow"),
    byId("session"),
    ...probed.map((name) => byFilter(name, text)),
    byFilter("source", text, rows),
    byFilter("source", `agent://${text}`, rows),
    // The server refuses a comparison that it cannot read, as with "a < b".
    /^[\w.-]+(=.+|[<>]=?-?[\d.]+)?$/.test(text) ? byFilter("score", text) : [],
  ]);
  if (findings.flat().length > 0 || /\s/.test(text)) return findings.flat();
  // No index has the ids of events, which makes this the dearest question.
  const owners = shared ? tenants : [tenant];
  const eventOf = (owner?: string) =>
    ask<Envelope>(item("stored-events", { id: text, tenant: owner }), (event) => [
      { kind: "event", id: text, trace: event.trace_id, owner },
    ]);
  return owners.length > maxOwners ? [] : (await Promise.all(owners.map(eventOf))).flat();
}

export function useLookup(text: string, within: Within, rows: Rows) {
  return useQuery({
    queryKey: ["lookup", text, within.tenant, rows],
    queryFn: ({ signal }) => lookUp(text, within, rows, signal),
    enabled: text !== "",
    gcTime: 0,
  });
}
