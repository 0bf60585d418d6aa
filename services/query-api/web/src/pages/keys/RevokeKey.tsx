import { useState } from "react";
import { type ApiKey, adminRequest } from "../../api/admin";
import { rereadViews, useChange } from "../../api/queries";
import type { Webhook } from "../../api/webhooks";
import { plural } from "../../model/format";
import { ConfirmButton } from "../../ui/controls";
import { Problem } from "../../ui/states";

/** Says what becomes of webhooks before the key is revoked, and afterwards what did. */
export function RevokeKey({ apiKey: key, webhooks }: { apiKey: ApiKey; webhooks: Webhook[] }) {
  const [keep, setKeep] = useState(false);
  const revoke = useChange(() =>
    adminRequest({ path: `keys/${key.id}`, params: { keepWebhooks: keep ? "true" : undefined } }, { method: "DELETE" }),
  );
  const own = webhooks.filter(({ key_id }) => key_id === key.id);
  const sending = own.filter(({ enabled }) => enabled);
  if (!key.active) {
    if (sending.length > 0) return <span className="muted">{plural(sending.length, "webhook")} kept sending</span>;
    return own.length > 0 && <span className="muted">{plural(own.length, "webhook")} stopped</span>;
  }
  const unrecorded = webhooks.filter((other) => other.enabled && other.key_id === null && other.tenant_id === key.tenantId);
  return (
    <>
      <ConfirmButton verb="Revoke" disabled={revoke.isPending} onAsk={rereadViews} onConfirm={() => revoke.start()}>
        {sending.length > 0 && (
          <div className="consequence">
            <p>
              This {keep ? "leaves" : "disables"} {plural(sending.length, "webhook")}:
            </p>
            <ul className="mono">
              {sending.map(({ id, target_url }) => (
                <li key={id}>{target_url}</li>
              ))}
            </ul>
            <label>
              <input type="checkbox" checked={keep} onChange={(e) => setKeep(e.target.checked)} /> Let them go on sending
            </label>
          </div>
        )}
        {unrecorded.length > 0 && (
          <p className="consequence">
            The tenant has {plural(unrecorded.length, "webhook")} made by no known key, which this does not stop. Check the list
            below.
          </p>
        )}
      </ConfirmButton>
      <Problem error={revoke.error} />
    </>
  );
}
