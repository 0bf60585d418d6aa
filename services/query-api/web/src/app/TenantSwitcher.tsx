import { useEffect, useMemo } from "react";
import { quietChangeMs, useLiveRead } from "../api/queries";
import { type Identity, ownTenants } from "../model/access";
import type { Tenant } from "../model/types";
import { go, linkWith, useRoute } from "../state/router";
import { useScope } from "../state/scope";

/** The tenants that can be chosen. The stream tells of a new one only by its events, and only while all are in view. */
export function useTenants(identity: Identity): string[] {
  const readsAll = !ownTenants(identity);
  const listed: Tenant[] | undefined = useLiveRead<{ tenants: Tenant[] }>(
    { path: "tenants" },
    ({ events }) => readsAll && events.some((event) => !listed?.some((known) => known.tenant_id === event.tenant_id)),
    undefined,
    () => readsAll && quietChangeMs,
  ).data?.tenants;
  // As text, the names change only when one of them does, and not with each count. No name has a line break.
  const names = (ownTenants(identity) ?? listed?.map((tenant) => tenant.tenant_id) ?? []).join("\n");
  return useMemo(() => names.split("\n").filter(Boolean), [names]);
}

/** What is open belongs to one tenant. Filters, searches and ranges make sense for any. */
const noItem = { id: "", owner: "", event: "", versus: "", deployment: "", from: "", to: "" };

export function TenantSwitcher({ identity, tenants }: { identity: Identity; tenants: string[] }) {
  const { params } = useRoute();
  const { tenant } = useScope();
  const own = ownTenants(identity);
  // Links carry the tenant of the address, so one that was only implied is written into it.
  const implied = own && own.length > 1 && !params.tenant ? tenant : undefined;
  useEffect(() => {
    if (implied) go(linkWith({ tenant: implied }), "replace");
  }, [implied]);

  if (own?.length === 1) {
    return (
      <span className="tag" title={identity.person ? "Your tenant" : "The tenant of your key"}>
        {own[0]}
      </span>
    );
  }
  return (
    <select aria-label="Tenant" value={tenant ?? ""} onChange={(e) => go(linkWith({ ...noItem, tenant: e.target.value }))}>
      {!own && <option value="">All tenants</option>}
      {[...new Set([...tenants, ...(tenant ? [tenant] : [])])].map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </select>
  );
}
