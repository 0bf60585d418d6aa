import type { Filters } from "../model/filters";
import { editRequest } from "./identity";

export interface Webhook {
  id: string;
  tenant_id: string;
  target_url: string;
  event_types: string[];
  format: "json" | "slack";
  filters: Filters;
  enabled: boolean;
  key_id: string | null;
  key_revoked: boolean;
  created_at: string;
}

export interface Delivery {
  id: string;
  event_id: string | null;
  event_type: string;
  session_id: string;
  status: "pending" | "success" | "failed";
  attempts: number;
  last_status_code: number | null;
  last_error: string | null;
  next_attempt_at: string | null;
  updated_at: string;
}

/** What the server works out about a session. They are no events, so "*" leaves them out. */
export const sessionNotices = ["session.failed", "session.stalled"];
export const alertNotices = ["alert.fired", "alert.cleared"];

/** Calls /webhooks, or what `below` names under it. */
export function changeWebhooks(tenant: string, method: string, below: string[], body?: object): Promise<Response> {
  return editRequest({ path: ["webhooks", ...below].join("/") }, tenant, { method, body: JSON.stringify(body) });
}
