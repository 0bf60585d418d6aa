import { useQuery } from "@tanstack/react-query";
import { readJson } from "../api/client";
import { useChange } from "../api/queries";
import type { Delivery } from "../api/webhooks";
import { ActionButton } from "./controls";
import { Problem } from "./states";

interface Queued {
  webhook_id: string;
  delivery_id: string;
}

/** Sends a test, and says what each target answered. */
export function SendTest({ tenant, send }: { tenant: string; send: () => Promise<Response> }) {
  const test = useChange(async (): Promise<{ deliveries: Queued[] }> => (await send()).json());
  return (
    <>
      <ActionButton disabled={test.isPending} onClick={() => test.start()}>
        Send a test
      </ActionButton>
      <span role="status">
        {test.data?.deliveries.map((queued) => (
          <Outcome key={queued.delivery_id} tenant={tenant} queued={queued} />
        ))}
      </span>
      <Problem error={test.error} />
    </>
  );
}

const isAnswered = (delivery?: Delivery | null) => delivery?.status === "success" || Boolean(delivery?.last_error);

function Outcome({ tenant, queued: { webhook_id, delivery_id } }: { tenant: string; queued: Queued }) {
  const { data } = useQuery({
    queryKey: ["test", delivery_id],
    queryFn: async ({ signal }) => {
      const address = { path: `webhooks/${webhook_id}/deliveries`, params: { tenant, limit: "1000" } };
      const { deliveries } = await readJson<{ deliveries: Delivery[] }>(address, signal);
      return deliveries.find(({ id }) => id === delivery_id) ?? null;
    },
    refetchInterval: ({ state }) => state.data !== null && !isAnswered(state.data) && 700,
  });
  if (!isAnswered(data)) return <span className="muted"> The test is queued. </span>;
  return <span className={data?.last_error ? "problem" : "muted"}> {data?.last_error ?? "The test arrived."} </span>;
}
