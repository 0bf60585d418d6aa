import { useMutation } from "@tanstack/react-query";
import { request } from "../../api/client";
import { readToken } from "../../api/credentials";
import { rereadViews } from "../../api/queries";

export interface Webhook {
  id: string;
  tenant_id: string;
  target_url: string;
  event_types: string[];
  enabled: boolean;
  signing_secret?: string;
  created_at: string;
}

/** Changes a webhook with the reader's key, and then reads what is on show again. */
export function useWebhookChange(method: "POST" | "PATCH" | "DELETE", id?: string) {
  return useMutation({
    networkMode: "always",
    mutationFn: async (settings?: Partial<Webhook>): Promise<Webhook | undefined> => {
      const reply = await request({ path: id ? `webhooks/${id}` : "webhooks" }, readToken.get(), {
        method,
        body: JSON.stringify(settings),
      });
      return reply.status === 204 ? undefined : reply.json();
    },
    onSuccess: rereadViews,
  });
}
