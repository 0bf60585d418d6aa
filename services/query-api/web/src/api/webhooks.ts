import { adminRequest } from "./admin";
import { request } from "./client";
import { readToken } from "./credentials";

export interface Webhook {
  id: string;
  tenant_id: string;
  target_url: string;
  event_types: string[];
  enabled: boolean;
  key_id: string | null;
  key_revoked: boolean;
  created_at: string;
}

/** Whose credential changes webhooks: the reader's key, or the admin token, which can only start and stop them. */
export type Manager = "key" | "admin";

/** Calls /webhooks, or what `below` names under it. */
export function changeWebhooks(as: Manager, method: string, below: string[], body?: object): Promise<Response> {
  const address = { path: ["webhooks", ...below].join("/") };
  const init = { method, body: JSON.stringify(body) };
  return as === "admin" ? adminRequest(address, init) : request(address, readToken.get(), init);
}
