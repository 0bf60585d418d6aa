import { adminRequest } from "../../api/admin";
import { adminToken } from "../../api/credentials";
import { useSignedIn } from "../../api/identity";
import { useChange } from "../../api/queries";
import { roleIn } from "../../model/access";
import { useCell } from "../../model/cell";
import { ConfirmButton } from "../../ui/controls";
import { Problem } from "../../ui/states";
import type { User } from "./user";

/** Reports whether the reader may erase in a user's tenant. */
export function useMayErase(): (user: User) => boolean {
  const identity = useSignedIn();
  const hasAdminToken = useCell(adminToken) !== "";
  return ({ tenant_id }) => hasAdminToken || (identity !== undefined && roleIn(identity, tenant_id) === "admin");
}

export function EraseUser({ user }: { user: User }) {
  const erase = useChange(async () => {
    const body = JSON.stringify({ tenantId: user.tenant_id, userId: user.user_id });
    return { running: (await adminRequest({ path: "erasures" }, { method: "POST", body })).status === 202 };
  });
  if (erase.data?.running) return <span role="status">Erasing goes on in the background.</span>;
  return (
    <>
      <ConfirmButton verb="Erase" disabled={erase.isPending} onConfirm={() => erase.start()}>
        <p className="consequence">This deletes every run of this user, also outside the filter, with its scores.</p>
      </ConfirmButton>
      <Problem error={erase.error} />
    </>
  );
}
