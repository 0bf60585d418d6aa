import { RefreshCw } from "lucide-react";
import { useState } from "react";
import { useMayEdit } from "../../api/identity";
import { anyEvent, quietChangeMs, useChange, useLiveRead } from "../../api/queries";
import { changeWebhooks, type Delivery, type Webhook } from "../../api/webhooks";
import { formatCount, formatDateTime, parseTime } from "../../model/format";
import type { Tone } from "../../model/tone";
import { sessionLink, useRoute } from "../../state/router";
import { Age } from "../../ui/badges";
import { ActionButton, IconButton, reveal, SelectFilter } from "../../ui/controls";
import { Answer, Problem } from "../../ui/states";
import { figures, Table } from "../../ui/Table";

const tones = { pending: "policy", success: "success", failed: "failure" } satisfies Record<Delivery["status"], Tone>;
const rereadMs = 2000;
const [firstRows, mostRows] = [100, 1000];

export function Deliveries({ webhook }: { webhook: Webhook }) {
  const { status } = useRoute().params;
  const mayRedeliver = useMayEdit(webhook.tenant_id) && webhook.enabled;
  const [limit, setLimit] = useState(firstRows);
  const query = useLiveRead<{ deliveries: Delivery[] }>(
    { path: `webhooks/${webhook.id}/deliveries`, params: { tenant: webhook.tenant_id, status, limit: String(limit) } },
    anyEvent,
    rereadMs,
    // The stream carries events, and not attempts or what the server works out about a session.
    ({ deliveries }) => (deliveries.some((delivery) => delivery.next_attempt_at) ? rereadMs : quietChangeMs),
  );

  return (
    // Until its rows have come, the panel is too short to say how far to scroll.
    <div className="card" ref={query.isPending ? undefined : reveal}>
      <div className="page-title">
        <h2 className="cut grow">Latest deliveries to {webhook.target_url}</h2>
        {mayRedeliver && <RedeliverFailed webhook={webhook} />}
        <SelectFilter name="status" label="Status" any="Any status" options={Object.keys(tones)} />
        <IconButton icon={RefreshCw} label="Refresh the deliveries" onClick={() => query.refetch()} />
      </div>
      <Answer to={query}>
        {({ deliveries }) =>
          deliveries.length === 0 ? (
            <p className="nothing">There are none.</p>
          ) : (
            <Table
              label="Deliveries"
              columns={["Status", "Event", "Session", "Last answer", ...figures("Attempts", "Updated"), mayRedeliver && "Action"]}
            >
              {deliveries.map((delivery) => (
                <DeliveryRow key={delivery.id} webhook={webhook} delivery={delivery} mayRedeliver={mayRedeliver} />
              ))}
            </Table>
          )
        }
      </Answer>
      {query.data?.deliveries.length === limit && (
        <p className="muted">
          These are the latest {formatCount(limit)}.{" "}
          {limit < mostRows && (
            <button type="button" className="link" onClick={() => setLimit(mostRows)}>
              Show more
            </button>
          )}
        </p>
      )}
    </div>
  );
}

function RedeliverFailed({ webhook }: { webhook: Webhook }) {
  const { data, error, isPending, start } = useChange(
    async (): Promise<{ queued: number }> => (await changeWebhooks(webhook.tenant_id, "POST", [webhook.id, "redeliver"])).json(),
  );
  return (
    <>
      <Problem error={error} />
      <span role="status">{data && (data.queued > 0 ? `${formatCount(data.queued)} queued again.` : "None has failed.")}</span>
      <ActionButton disabled={isPending} onClick={() => start()}>
        Redeliver all failed
      </ActionButton>
    </>
  );
}

function DeliveryRow({ webhook, delivery, mayRedeliver }: { webhook: Webhook; delivery: Delivery; mayRedeliver: boolean }) {
  const again = useChange(() => changeWebhooks(webhook.tenant_id, "POST", [webhook.id, "deliveries", delivery.id, "redeliver"]));
  return (
    <tr>
      <td>
        <span className="badge" data-tone={tones[delivery.status]}>
          {delivery.status}
        </span>
      </td>
      <td className="mono">{delivery.event_type}</td>
      <td>
        {delivery.session_id ? (
          <a className="mono" href={sessionLink(webhook.tenant_id, delivery.session_id, { event: delivery.event_id ?? "" })}>
            {delivery.session_id}
          </a>
        ) : (
          "–"
        )}
      </td>
      <td className="wraps">
        {delivery.last_error ?? delivery.last_status_code ?? "–"}
        {delivery.last_error && delivery.next_attempt_at && (
          <span className="muted"> Next attempt {formatDateTime(parseTime(delivery.next_attempt_at))}.</span>
        )}
      </td>
      <td className="number">{delivery.attempts}</td>
      <td className="number muted">
        <Age time={delivery.updated_at} />
      </td>
      {mayRedeliver && (
        <td className="actions narrow">
          <ActionButton disabled={again.isPending} onClick={() => again.start()}>
            {delivery.status === "pending" ? "Try now" : "Redeliver"}
          </ActionButton>
          <Problem error={again.error} />
        </td>
      )}
    </tr>
  );
}
