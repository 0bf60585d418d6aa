import { editRequest } from "./identity";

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

/** What the server works out about a session. They are no events, so "*" leaves them out. */
export const sessionNotices = ["session.failed", "session.stalled"];

/** Calls /webhooks, or what `below` names under it. */
export function changeWebhooks(tenant: string, method: string, below: string[], body?: object): Promise<Response> {
  return editRequest({ path: ["webhooks", ...below].join("/") }, tenant, { method, body: JSON.stringify(body) });
}
